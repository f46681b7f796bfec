"""Reads and writes symmetric TSP instances in the TSPLIB format."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import InputError
from ..text_input import NumberedLines, parse_file, parse_integer, parse_integers, quote_token
from .instance import MAX_CITY_COUNT, MAX_DISTANCE, Instance, Matrix, Point, build_distance_matrix
from .metrics import METRICS

MAX_COORDINATE = 10**12

# The columns that a format lists for a row, given the row and the dimension. In a symmetric
# matrix, one triangle by columns is the other triangle by rows.
_MATRIX_FORMATS: dict[str, Callable[[int, int], range]] = {
    "FULL_MATRIX": lambda row, dimension: range(dimension),
    "UPPER_ROW": lambda row, dimension: range(row + 1, dimension),
    "LOWER_ROW": lambda row, dimension: range(row),
    "UPPER_DIAG_ROW": lambda row, dimension: range(row, dimension),
    "LOWER_DIAG_ROW": lambda row, dimension: range(row + 1),
    "UPPER_COL": lambda row, dimension: range(row),
    "LOWER_COL": lambda row, dimension: range(row + 1, dimension),
    "UPPER_DIAG_COL": lambda row, dimension: range(row + 1),
    "LOWER_DIAG_COL": lambda row, dimension: range(row, dimension),
}
_CHOICES: dict[str, Collection[str]] = {
    "TYPE": ["TSP"],
    "EDGE_WEIGHT_TYPE": [*METRICS, "EXPLICIT"],
    "EDGE_WEIGHT_FORMAT": [*_MATRIX_FORMATS, "FUNCTION"],
    "NODE_COORD_TYPE": ["TWOD_COORDS", "NO_COORDS"],
    "DISPLAY_DATA_TYPE": ["COORD_DISPLAY", "TWOD_DISPLAY", "NO_DISPLAY"],
}
_SECTIONS = ("NODE_COORD_SECTION", "DISPLAY_DATA_SECTION", "EDGE_WEIGHT_SECTION")
_KEYWORD_LINE = re.compile(r"([A-Za-z_]+)\s*:?\s*(.*)")
_DECIMAL = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")


@dataclass
class _Parser:
    """Checks each line as it arrives, so that an error has a line number."""

    dimension: int = 0
    fields: dict[str, str] = field(default_factory=dict)
    section: str | None = None
    points: dict[str, dict[int, Point]] = field(default_factory=dict)  # by section, then by node
    weights: list[int] = field(default_factory=list)

    def parse_line(self, line: str) -> None:
        if "EOF" in self.fields:
            raise InputError("unexpected text after EOF; a file holds one instance")
        if match := _KEYWORD_LINE.fullmatch(line):
            self._parse_keyword(match[1].upper(), match[2])
        elif self.section is None:
            raise InputError(f"expected a TSPLIB keyword; got {quote_token(line)}")
        elif self.section == "EDGE_WEIGHT_SECTION":
            self._parse_weights(line)
        else:
            self._parse_node(line, self.points[self.section])

    def _parse_keyword(self, keyword: str, value: str) -> None:
        if keyword in ("NAME", "COMMENT"):
            return
        if keyword in self.fields:
            raise InputError(f"{keyword} appears twice")
        self.section = None
        if keyword in _CHOICES:
            value = value.partition("(")[0].strip().upper()  # si175 has a remark after its TYPE
            if value not in _CHOICES[keyword]:
                raise InputError(
                    f"{keyword} {quote_token(value)} is not supported; "
                    f"expected {', '.join(_CHOICES[keyword])}"
                )
        elif keyword == "DIMENSION":
            self.dimension = parse_integer(value)
            if not 1 <= self.dimension <= MAX_CITY_COUNT:
                raise InputError(f"DIMENSION must be from 1 to {MAX_CITY_COUNT:,}; got {value}")
        elif keyword not in (*_SECTIONS, "EOF"):
            raise InputError(f"the keyword {quote_token(keyword)} is not supported")
        elif value:
            raise InputError(f"{keyword} must be alone on its line")
        elif keyword in _SECTIONS:
            if not self.dimension:
                raise InputError(f"DIMENSION must precede {keyword}")
            self.section = keyword
            if keyword != "EDGE_WEIGHT_SECTION":
                self.points[keyword] = {}
        self.fields[keyword] = value

    def _parse_weights(self, line: str) -> None:
        max_count = self.dimension**2
        for weight in parse_integers(line, max_count):
            if not 0 <= weight <= MAX_DISTANCE:
                raise InputError(f"a distance must be from 0 to {MAX_DISTANCE:,}; got {weight:,}")
            self.weights.append(weight)
        if len(self.weights) > max_count:
            raise InputError(f"too many distances for DIMENSION {self.dimension}")

    def _parse_node(self, line: str, points: dict[int, Point]) -> None:
        tokens = line.split(maxsplit=3)
        if len(tokens) != 3:
            raise InputError(f"expected a node number and 2 coordinates; got {quote_token(line)}")
        node = parse_integer(tokens[0])
        if not 1 <= node <= self.dimension:
            raise InputError(f"a node number must be from 1 to {self.dimension}; got {node}")
        if node in points:
            raise InputError(f"node {node} appears twice")
        points[node] = [_parse_coordinate(token) for token in tokens[1:]]

    def build_instance(self) -> Instance:
        self._require_field("TYPE")
        self._require_field("DIMENSION")
        weight_type = self._require_field("EDGE_WEIGHT_TYPE")
        points = self._collect_points("NODE_COORD_SECTION")
        if weight_type == "EXPLICIT":
            distances = self._build_explicit_matrix()
        else:
            distances = self._build_metric_matrix(weight_type, points)
        if weight_type == "GEO":
            points = [[longitude, latitude] for latitude, longitude in points]  # as [x, y]
        if points := self._collect_points("DISPLAY_DATA_SECTION") or points:
            return {"distances": distances, "points": points}
        return {"distances": distances}

    def _require_field(self, keyword: str) -> str:
        if keyword not in self.fields:
            raise InputError(f"{keyword} is missing")
        return self.fields[keyword]

    def _collect_points(self, section: str) -> list[Point]:
        points = self.points.get(section, {})
        if section in self.fields and len(points) != self.dimension:
            raise InputError(f"{section} has {len(points)} nodes; DIMENSION is {self.dimension}")
        return [points[node] for node in sorted(points)]

    def _build_metric_matrix(self, weight_type: str, points: list[Point]) -> Matrix:
        if "EDGE_WEIGHT_SECTION" in self.fields:
            raise InputError(f"EDGE_WEIGHT_SECTION conflicts with EDGE_WEIGHT_TYPE {weight_type}")
        self._require_field("NODE_COORD_SECTION")
        distances = build_distance_matrix(points, METRICS[weight_type])
        if (longest := max(map(max, distances))) > MAX_DISTANCE:
            raise InputError(f"the distance {longest:,} exceeds the limit of {MAX_DISTANCE:,}")
        return distances

    def _build_explicit_matrix(self) -> Matrix:
        self._require_field("EDGE_WEIGHT_SECTION")
        matrix_format = self._require_field("EDGE_WEIGHT_FORMAT")
        if matrix_format not in _MATRIX_FORMATS:
            raise InputError("EDGE_WEIGHT_FORMAT FUNCTION conflicts with EDGE_WEIGHT_TYPE EXPLICIT")
        dimension = self.dimension
        rows = [_MATRIX_FORMATS[matrix_format](row, dimension) for row in range(dimension)]
        if len(self.weights) != (expected_count := sum(map(len, rows))):
            raise InputError(
                f"EDGE_WEIGHT_SECTION has {len(self.weights):,} distances; {matrix_format} with "
                f"DIMENSION {dimension} requires {expected_count:,}"
            )
        distances = [[0] * dimension for _ in rows]
        cells = ((row, column) for row, columns in enumerate(rows) for column in columns)
        for (row, column), weight in zip(cells, self.weights, strict=True):
            if matrix_format == "FULL_MATRIX" and column < row and weight != distances[row][column]:
                raise InputError(
                    f"the matrix is asymmetric (ATSP): node {row + 1} to node {column + 1} is "
                    f"{weight}, and the reverse is {distances[row][column]}"
                )
            if row != column:  # no tour uses the diagonal, which often holds a placeholder
                distances[row][column] = distances[column][row] = weight
        return distances


def _parse_coordinate(token: str) -> float:
    if not _DECIMAL.fullmatch(token) or abs(value := float(token)) > MAX_COORDINATE:
        raise InputError(
            f"a coordinate must be a number of magnitude at most {MAX_COORDINATE:.0e}; "
            f"got {quote_token(token)}"
        )
    return int(value) if value.is_integer() else value


def _parse_lines(lines: NumberedLines) -> Instance:
    parser = _Parser()
    for line_number, line in lines:
        try:
            parser.parse_line(line)
        except InputError as error:
            raise InputError(f"line {line_number}: {error}") from None
    return parser.build_instance()


def read_instances(path: Path) -> list[Instance]:
    """Returns the single instance in a TSPLIB file, which may be gzip-compressed."""
    return [parse_file(path, _parse_lines)]


def format_instance(instance: Instance) -> str:
    """Writes the distances explicitly, since the instance does not record their metric."""
    distances, points = instance["distances"], instance.get("points")
    lines = [
        "NAME: instance",
        "TYPE: TSP",
        f"DIMENSION: {len(distances)}",
        "EDGE_WEIGHT_TYPE: EXPLICIT",
        "EDGE_WEIGHT_FORMAT: LOWER_DIAG_ROW",
        f"DISPLAY_DATA_TYPE: {'TWOD_DISPLAY' if points else 'NO_DISPLAY'}",
        "EDGE_WEIGHT_SECTION",
        *(" ".join(map(str, row[: index + 1])) for index, row in enumerate(distances)),
    ]
    if points:
        lines.append("DISPLAY_DATA_SECTION")
        lines += (f"{node} {x} {y}" for node, (x, y) in enumerate(points, start=1))
    return "\n".join([*lines, "EOF", ""])
