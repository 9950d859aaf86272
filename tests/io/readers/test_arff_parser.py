import random

import numpy as np
import pytest

from tilework.core.errors import InputError
from tilework.io.readers.arff_parser import Attribute, parse_arff

HEADER = "@relation r\n@attribute a {x,y}\n@attribute n numeric\n@attribute s string\n@data\n"


def get_records(data):
    records = [
        [attribute.default for attribute in data.attributes] for _ in range(data.record_count)
    ]
    cells = zip(data.record_indices, data.column_indices, data.values, strict=True)
    for record_index, column_index, value in cells:
        records[record_index][column_index] = value
    return records


def test_attribute_declarations():
    data = parse_arff(
        "\ufeff% comment\n\n@RELATION 'a b' % comment\n"
        "@ATTRIBUTE\t'first name'\t{ 'a, b' , \"c}\" } % {comment}\n"
        '@attribute "it\'s 5%" INTEGER\n@attribute real Real [0, 1]\n@attribute date numeric {1}\n'
        "@attribute one{2}\n@attribute s STRING\n@attribute d1 date\n"
        "@attribute d2 DATE \"EEE, d MMM ''yy\"\n@attribute d3 date yyyy-MM-dd'T'HH:mm\n@DATA\n",
        "a.arff",
    )
    assert data.attributes == [
        Attribute("first name", False, "a, b"),
        *(Attribute(name, True, "0") for name in ("it's 5%", "real", "date")),
        Attribute("one", False, "2"),
        *(Attribute(name, False, None) for name in ("s", "d1", "d2", "d3")),
    ]
    assert (data.record_count, data.is_sparse, data.values) == (0, False, [])
    assert data.record_indices.dtype == data.column_indices.dtype == np.int32


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("x,007,007", ["x", "007", "007"]),
        ("y\t2.50\tb", ["y", "2.50", "b"]),
        (" y , -1e3  b, ", ["y", "-1e3", "b"]),
        ("x,1,b% it's a comment", ["x", "1", "b"]),
        ("'x','1','5% {a}, b' % comment", ["x", "1", "5% {a}, b"]),
        ("?,?,?", [None, None, None]),
        ("x,NaN,'?'", ["x", None, "?"]),
        ("x,1,''", ["x", "1", ""]),
        (r"x,1,'\'\"\\\t\n\%\101\u00e9'", ["x", "1", "'\"\\\t\n%Aé"]),
        (r"x,1,a\tb", ["x", "1", r"a\tb"]),
        ("x,1,a\xa0b\u2028c", ["x", "1", "a\xa0b\u2028c"]),
        ("x,1,'}',{1.0}", ["x", "1", "}"]),
        ("{}", ["x", "0", None]),
        ("{0 y, 2 'a b'}, {1} % comment", ["y", "0", "a b"]),
        ("{1\t?,0 ?}", [None, None, None]),
    ],
)
def test_instance_values(line, expected):
    assert get_records(parse_arff(HEADER + line, "a.arff")) == [expected]


def test_sparse_instances_store_only_their_cells():
    data = parse_arff(HEADER + "{1 5}\n{}\ny,1,b\n{0 y}\n{}\n", "a.arff")
    assert (data.is_sparse, data.record_count) == (True, 5)
    assert data.record_indices.tolist() == [0, 2, 2, 2, 3]
    assert data.column_indices.tolist() == [1, 0, 1, 2, 0]
    assert data.values == ["5", "y", "1", "b", "y"]


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "line_number", "cause"),
    [
        ("", 1, "expected @relation"),
        ("% comment\na,b\n", 2, "expected @relation"),
        ("@relation r\n@data\n", 2, "expected @attribute"),
        ("@relation r\n@attribute a real\n", 2, "ends before @data"),
        ("@relation r\n@attribute a\n", 2, "a name and a type"),
        ("@relation r\n@attribute a b real\n", 2, "unknown type 'b real'"),
        ("@relation r\n@attribute a real estate string\n", 2, "unknown type"),
        ("@relation r\n@attribute a {x,y\n", 2, "must end the line with }"),
        ("@relation r\n@attribute a real\n@attribute 'a' real\n", 3, "declared twice"),
        ("@relation r\n@attribute bag relational\n", 2, "'bag' is relational"),
        ("@relation r\n@attribute a {x,y} {2}\n", 2, "attribute weight {2}"),
        (HEADER + "x,1,b\n\n% comment\nx,1,b,{3}\n", 9, "instance weight {3}"),
        (HEADER + "{0 y},{0.5}\n", 6, "instance weight {0.5}"),
        (HEADER + "z,1,b\n", 6, "'a' does not declare the value 'z'"),
        (HEADER + "'?',1,b\n", 6, "'a' does not declare the value '?'"),
        (HEADER + "x,one,b\n", 6, "'n' is numeric"),
        (HEADER + "x,'',b\n", 6, "'n' is numeric"),
        (HEADER + "x,,b\n", 6, "expected 3 values, found 2"),
        (HEADER + "x,1,b c\n", 6, "expected 3 values, found 4"),
        (HEADER + "x,1,'b\nx,1,b'\n", 6, "quote is not closed"),
        (HEADER + "x,1,}\n", 6, "found }"),
        (HEADER + "{3 x}\n", 6, "range 0 to 2"),
        (HEADER + "{-1 x}\n", 6, "range 0 to 2"),
        (HEADER + "{0 x,0 y}\n", 6, "occurs twice"),
        (HEADER + "{0 x,1}\n", 6, "{index value"),
        (HEADER + "{0 x\n", 6, "{index value"),
        (HEADER + "{a x}\n", 6, "{index value"),
    ],
)
def test_error_names_line_and_cause(text, line_number, cause, line_ending):
    with pytest.raises(InputError) as error:
        parse_arff(text.replace("\n", line_ending), "a.arff")
    assert str(error.value).startswith(f"a.arff is not valid ARFF: line {line_number}: ")
    assert cause in str(error.value)


def generate_text(generator):
    return "".join(generator.choices("ab07é?@ ,%{}'\"\\\t\n\r\xa0", k=generator.randrange(5)))


def format_token(value, generator):
    if value is None:
        return "?"
    if value.isalnum() and generator.random() < 0.7:
        return value
    quote = generator.choice("'\"")
    escapes = {"\\": "\\\\", quote: "\\" + quote, "\n": "\\n", "\r": "\\r"}
    return quote + value.translate(str.maketrans(escapes)) + quote


@pytest.mark.parametrize("seed", range(100))
def test_random_data_round_trips(seed):
    generator = random.Random(seed)
    lines, attributes, domains = ["@relation r"], [], []
    for index in range(generator.randint(1, 6)):
        name = f"{generate_text(generator)}{index}"
        domain = list(dict.fromkeys(generate_text(generator) for _ in range(4)))
        type_name = generator.choice(["nominal", "string", "date 'd M'", "Integer", "REAL"])
        attribute = Attribute(name, False, None)
        if type_name == "nominal":
            type_name = "{" + ",".join(format_token(value, generator) for value in domain) + "}"
            attribute = Attribute(name, False, domain[0])
        elif type_name in ("Integer", "REAL"):
            attribute, domain = Attribute(name, True, "0"), ["0", "007", "2.5", "-1E-3"]
        lines.append(f"@attribute {format_token(name, generator)} {type_name}")
        attributes.append(attribute)
        domains.append([*domain, None])
    lines.append("@data")
    records = [list(map(generator.choice, domains)) for _ in range(generator.randrange(20))]
    for record in records:
        separator = generator.choice([",", ", ", "\t", " "])
        tokens = [format_token(value, generator) for value in record]
        line = separator.join(tokens)
        if seed % 2:
            stored = [i for i, value in enumerate(record) if value != attributes[i].default]
            line = "{" + separator.join(f"{index} {tokens[index]}" for index in stored) + "}"
        lines.append(line + generator.choice(["", ",{1}"]))
    endings = ["\n", "\r\n", "\r", " % it's {2}\n", "\n\n"]
    data = parse_arff("".join(line + generator.choice(endings) for line in lines), "a.arff")
    assert data.attributes == attributes
    assert get_records(data) == records
    assert data.is_sparse == bool(seed % 2 and records)
