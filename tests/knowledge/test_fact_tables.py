"""The layouts of fact tables. In the parameters, ` / ` separates rows."""

import re
import shlex

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensegraft import InputError, Knowledge
from sensegraft.knowledge.header_detection import FirstRow, classify_first_row
from sensegraft.knowledge.normalization import get_relation_key, normalize_concept

TOOL_FACTS = [("saw", "used for", "cutting"), ("drill", "is a", "machine")]


def normalize_facts(facts):
    return {(normalize_concept(start), get_relation_key(name), normalize_concept(end)) for start, name, end in facts}


def get_fact_set(knowledge):
    return normalize_facts((fact.subject, fact.relation, fact.object) for fact in knowledge.iter_facts())


@pytest.fixture
def build_table(tmp_path):
    def build_knowledge(table, **columns):
        (tmp_path / "facts.csv").write_text(table.replace(" / ", "\n") + "\n", encoding="utf-8")
        return Knowledge.build(tmp_path / "facts.csv", columns=columns)

    return build_knowledge


@pytest.mark.parametrize(
    "table",
    [
        "from_id,to_id,relation / saw,cutting,used for / drill,machine,is a",
        "src,dst,relationship / saw,cutting,used for / drill,machine,is a",
        "tool:START_ID(Tool),:END_ID(Use),:TYPE / saw,cutting,USED_FOR / drill,machine,IS_A",
        "Source,Target,Type,Id,Label,Weight / saw,cutting,Directed,0,used for,1 / drill,machine,Directed,1,is a,1",
        "source_id,source_name,type,target_id,target_name / 1,saw,used for,2,cutting / 3,drill,is a,4,machine",
        "id\tnode1\tlabel\tnode2 / e1\tsaw\tused_for\tcutting / e2\tdrill\tis_a\tmachine",
        "node1\tlabel\tnode2\tnode1;label\tlabel;label\tnode2;label"
        " / Q1\tP1\tQ2\t'saw'@en|'Säge'@de\t'used for'@en\t'cutting'@en / Q3\tP2\tmachine\t'drill'@en\t'is a'@en\t",
        "relation,display_relation,x_id,x_name,y_id,y_name / u,used for,1,saw,2,cutting / kind,is a,3,drill,4,machine",
        "Entity,Attribute,Value / saw,used for,cutting / drill,is a,machine",
        "Tool,Relationship,Detail / saw,used for,cutting / drill,is a,machine",
        ",subject,relation,object / 0,saw,used for,cutting / 1,drill,is a,machine",
        "1,saw,used for,cutting / 2,drill,is a,machine",
        "subject,relation,object / saw,used for,cutting / Subject,Relation,Object / drill,is a,machine",
        "subject,relation,object,weight / <b>saw</b>,used for,cutting,NaN / drill,<i>is a</i>&nbsp;,machine,n/a",
        "saw.n.02,used for,cutting.n.01 / drill.n.01,is a,machine.n.01",
        "<saw>\t<used_for>\t<cutting> / <drill>\t<isA>\t<machine>",
    ],
)
def test_triples_and_edge_lists_are_read(build_table, table):
    assert get_fact_set(build_table(table)) == normalize_facts(TOOL_FACTS)


@pytest.mark.parametrize(
    "table", ["Source,Target,Weight / saw,wood,2", "Source,Target,Type,Weight / saw,wood,Undirected,2"]
)
def test_edge_list_without_relations_uses_related_to(build_table, table):
    [fact] = build_table(table).iter_facts()
    assert (fact.subject, fact.relation, fact.object, fact.weight) == ("saw", "RelatedTo", "wood", 2)


@pytest.mark.parametrize(
    "table",
    [
        "drug,class,side effects / aspirin,NSAID,nausea / metformin,biguanide,bloating",
        "Product,gets rid of,is harmful to / Zorvex,slugs,bees",
        "Name,Capital,Currency / France,Paris,euro",
        "country,capital,currency / france,paris,euro / peru,lima,sol",
        "Country,Capital,Currency / France,Paris,Euro / Japan,Tokyo,Yen",
        "Car,Owner,Manufacturer,Number / Golf,Alice,Volkswagen,Nine / Clio,Emma,Renault,Two",
        "Animal,Kind,Habitat / Cow,Mammal,Field / Frog,Amphibian,Pond",
        "Vitamin,Source,Benefit / B12,meat,nerves / B6,fish,skin",
        "subject,meaning,category / 404,not found,error / 200,success,status",
        "subject,chromosome / hemophilia,X / daltonism,X",
        "subject,wheels / unicycle,1 / sledge,0",
        "Country,Capital / France,Paris / Japan,Tokyo",
        "Animal,Food,Habitat / Cow,Grass,Field / Cat,Fish,House",
        "animal,eats,lives in / cow,plants,fields / cat,mice,houses",
        "fruit,colour,taste / banana,yellow,sweet / lemon,yellow,sour / cherry,red,sweet / lime,green,sour"
        " / plum,purple,sweet / olive,black,bitter / mango,orange,sweet / fig,brown,sweet",
        "planet,moons,type / Earth,1,rocky / Mars,2,rocky",
        "Country,2019,2020 / France,67,68 / Japan,126,125",
        "Event,Start,End,Type / Expo,April,June,fair / Open,July,August,contest",
        "Title,Author,Genre,Year / Emma,Austen,romance,1815 / Dune,Herbert,fiction,1965",
        "Name,Age,Relationship / Eve,30,aunt / Max,50,son",
        "name,relationship,born in,works as / Eve,aunt,Oslo,pilot / Max,son,Bern,baker",
        "subject,role,works in / Eve,support agent,Oslo",
        "subject,shape,is made of / mould,shape,tin / ball,round,rubber",
        ",colour,size / apple,red,small / melon,green,large",
    ],
)
def test_wide_table_gives_one_fact_per_cell(build_table, table):
    header, *rows = (row.split(",") for row in table.split(" / "))
    expected = [(row[0], relation, cell) for row in rows for relation, cell in zip(header[1:], row[1:], strict=True)]
    assert get_fact_set(build_table(table)) == normalize_facts(expected)


@pytest.mark.parametrize(
    "table",
    [
        "Zorvex,colour,red",
        "cat,eats,fish / dog,chases,cats",
        "cats,eat,fish / dogs,like,bones",
        "Paris,is the capital of,France / Nile,flows through,Egypt",
        "Paris,capital,France / Rome,capital,Italy",
        "Eve,job,pilot / Eve,city,Oslo",
        "Austen,wrote,Emma / Newton,discovered,gravity / Bell,invented,telephone",
        "bird,can,fly / fish,has,fins / snake,cannot,walk",
        "name,IsA,word / dog,IsA,animal",
        "subject,IsA,topic / dog,HasA,tail",
        "Eve,birthPlace,Oslo / Max,almaMater,Bern",
        "plane,performs,take off / bird,eats,worms",
        "heat,causes,giving up / cold,causes,shivering",
        "cat,food,fish,2 / dog,toy,ball,0.5",
    ],
)
def test_headerless_triples_give_one_fact_per_row(build_table, table):
    assert get_fact_set(build_table(table)) == normalize_facts(row.split(",")[:3] for row in table.split(" / "))


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("Drug,Effect,Condition / aspirin,treats,pain / smoking,causes,cancer", "a fact, or the header"),
        ("h,r,t / saw,used for,cutting / drill,is a,machine", "a fact, or the header"),
        ("apple,colour,red / banana,shape,long / lemon,taste,sour", "a fact, or the header"),
        ("France,Paris,euro,French / Japan,Tokyo,yen,Japanese", "a fact, or the header"),
        ("animal,eats,habitat / cow,grass,field / cat,mice,house", "a fact, or the header"),
        ("aspirin,treats,pain / warfarin,class,anticoagulant / heparin,brand,Hepalean", "a fact, or the header"),
        ("France,Paris / Japan,Tokyo", "a fact, or the header"),
        ("Aspirin,Headache,Bayer / Ibuprofen,Fever,Boots / Insulin,Diabetes,Lilly", "a fact, or the header"),
        ("Apple,Red,Sweet / Lemon,Yellow,Sour / Lime,Green,Bitter", "a fact, or the header"),
        ("Snow,Cold,Winter / Sand,Dry,Summer / Rain,Wet,Autumn", "a fact, or the header"),
        ("Violin,Wood,String,Italy / Flute,Metal,Wind,Germany", "a fact, or the header"),
        ("Item,shape,use / mould,shape,baking / ball,round,play / pin,thin,sewing", "a fact, or the header"),
        ("Pet,Trait,Detail / cat,colour,black / cat,size,small / dog,colour,tan / dog,size,big", "or the header"),
        ("Name,Relationship,Phone / Eve,aunt,555 / Max,son,556", "a fact, or the header"),
        ("aspirin,treats,pain,book / smoking,causes,cancer,web", "a fact, or the header"),
        ("Country,Capital,Currency", "a fact, or the header"),
        ("Vegan,Dish,Origin / yes,falafel,Egypt / no,goulash,Hungary", "starts with a yes/no column"),
        ("source,target,relation / saw,wood,", "row 2 .* lacks a subject, relation or object"),
        ("Drug,Disease,Relation / aspirin,pain,treats", "resembles an edge list"),
        ("Source,Target,Effect / aspirin,pain,relieves", "resembles an edge list"),
        ("[FILL] a,TOOL,[FILL] cuts,MATERIAL / a,saw,cuts,wood", "sentence template"),
        ("cat,eats,fish,1,book / dog,eats,meat,1,web", "row 1 .* more than 4 cells"),
        ("subject,relation,object / cat,eats,fish / cat,eats,mice / dog,eats,meat,bones", "row 4 .* more than 3 cells"),
    ],
)
def test_ambiguous_table_is_refused_with_the_remedy(build_table, table, cause):
    with pytest.raises(InputError, match=f"{cause}.*--fact-column"):
        build_table(table)


UNRELATED_FACTS = """aspirin,treats,pain; warfarin,class,anticoagulant; cat,eats,fish; Paris,capital of,France
    iron,symbol,Fe; water,boiling point,100; apple,color,red; Zorvex,gets rid of,slugs; Bordex,price,$5
    bread,ingredient,flour
    Hamlet,author,Shakespeare; piano,type,instrument; whale,habitat,ocean; tea,origin,China; snow,is,white"""


@given(st.lists(st.sampled_from(re.split(r"; |\n +", UNRELATED_FACTS)), min_size=2, max_size=8, unique=True))
@settings(max_examples=400)
def test_first_of_a_few_facts_is_never_read_as_a_header(facts):
    assert classify_first_row([fact.split(",") for fact in facts]) is not FirstRow.HEADER


def test_fact_above_the_header_is_refused(build_table):
    with pytest.raises(InputError, match=r"row 1 .* is above the header"):
        build_table("cat,eats,fish / subject,relation,object / dog,eats,meat")


def test_unused_column_is_reported(build_table, caplog):
    build_table("id,subject,relation,object,reviewer,empty / 1,saw,cuts,wood,Eve,")
    assert "not read as facts: 'reviewer'." in caplog.text


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("Tools / a,b,c / cutting,saw,used for / machine,drill,is a", {"subject": "B", "relation": "c", "object": "a"}),
        ("cutting,saw,used for,x / machine,drill,is a,y", {"subject": 2, "relation": "3", "object": 1}),
        (
            "subject,relation,object / saw,used for,cutting / drill,is a,machine",
            {"subject": 1, "relation": 2, "object": 3},
        ),
        ("Tool,Use,relation / saw,cutting,used for / drill,machine,is a", {"subject": "Tool", "object": "Use"}),
        ("used for,Tool,is a / cutting,saw, / ,drill,machine", {"subject": "Tool"}),
    ],
)
def test_columns_override_inference(build_table, table, columns):
    assert get_fact_set(build_table(table, **columns)) == normalize_facts(TOOL_FACTS)


def test_columns_are_refused_for_a_knowledge_directory(tmp_path):
    Knowledge.from_facts(TOOL_FACTS).save(tmp_path / "built")
    with pytest.raises(InputError, match="--fact-column names the columns of a table"):
        Knowledge.load(tmp_path / "built", columns={"subject": "Tool"})


def test_iterated_facts_build_the_same_knowledge():
    knowledge = Knowledge.from_facts([*TOOL_FACTS, ("saw", "costs", "$5", 2.5)])
    assert Knowledge.from_facts(knowledge.iter_facts()).fingerprint == knowledge.fingerprint


def test_weight_column_can_be_named_alone(build_table):
    [fact] = build_table("subject,relation,object,count / saw,cuts,wood,7", weight="count").iter_facts()
    assert fact.weight == 7


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"subjet": "a"}, "no role 'subjet'"),
        ({"subject": "z"}, r"subject=z matches no column.*a \| b \| c"),
        ({"subject": 0}, "column number from 1 to 3"),
        ({"subject": "a", "object": 1}, "one column to two roles"),
        ({"relation": "b"}, "--fact-column subject=NAME"),
    ],
)
def test_invalid_columns_are_refused(build_table, columns, message):
    with pytest.raises(InputError, match=message):
        build_table("a,b,c / saw,cuts,wood", **columns)


@pytest.mark.parametrize(
    "table",
    [
        "subject,waterproof,can float / raft,Yes,yes / sieve,No,",
        "subject,waterproof,can float / raft,TRUE,Y / sieve,FALSE,n/a",
        "subject,waterproof,can float / raft,✓,✔\ufe0f / sieve,✗,",
        "subject,waterproof,can float / raft,✅,✓ / sieve,x,",
        "raft,waterproof,yes / sieve,waterproof,no / raft,can float,yes",
    ],
)
def test_boolean_cells_become_facts_about_the_heading(build_table, table):
    expected = [("raft", "is", "waterproof"), ("sieve", "is not", "waterproof"), ("raft", "can", "float")]
    assert get_fact_set(build_table(table)) == normalize_facts(expected)


def test_boolean_word_among_other_values_stays_an_object(build_table):
    knowledge = build_table("subject,code / Norway,NO / Sweden,SE / Finland,FI")
    assert ("norway", "code", "no") in get_fact_set(knowledge)


def test_character_references_are_decoded_before_objects_are_split(build_table):
    knowledge = build_table("subject\trelation\tobject / Tom&#39;s\tsells\tsalt &amp; pepper; R&D; pH &lt; 7")
    assert {(fact.subject, fact.object) for fact in knowledge.iter_facts()} == {
        ("tom's", name) for name in ("salt_pepper", "r_d", "ph_<_7")
    }


def test_atomic_lists_are_split_and_its_metadata_is_omitted(build_table):
    knowledge = build_table(
        'event,xIntent,xNeed,prefix,split / PersonX naps,"[""rest"", ""none""]",[],"[""naps""]",dev'
    )
    assert get_fact_set(knowledge) == {("personx_naps", "xintent", "rest")}


@pytest.mark.parametrize(
    ("frame", "columns"),
    [
        (pd.DataFrame(TOOL_FACTS), None),
        (pl.DataFrame(TOOL_FACTS, orient="row"), None),
        (pl.DataFrame(TOOL_FACTS, ["a", "b", "c"], orient="row"), {"subject": "a", "relation": "b", "object": "c"}),
        (pd.DataFrame({"used for": [["cutting"], []], "is a": [pd.NA, "machine"]}, index=["saw", "drill"]), None),
        (pl.DataFrame({"tool": ["saw", "drill"], "used for": [["cutting"], None], "is a": [None, "machine"]}), None),
    ],
)
def test_data_frames_are_read_like_files(frame, columns):
    assert get_fact_set(Knowledge.load(frame, columns=columns)) == normalize_facts(TOOL_FACTS)


@pytest.mark.parametrize("extension", ["parquet", "jsonl"])
def test_parquet_and_json_lines_are_refused_with_the_remedy(tmp_path, extension):
    frame, path = pl.DataFrame(TOOL_FACTS, ["subject", "relation", "object"], orient="row"), tmp_path / f"a.{extension}"
    (frame.write_parquet if extension == "parquet" else frame.write_ndjson)(path)
    with pytest.raises(InputError, match=rf"from a \.{extension} file\. Save the table as CSV"):
        Knowledge.load(path)


@pytest.mark.parametrize("mark", ["x", "X", "✓"])
def test_empty_cell_means_no_if_no_mark_does(build_table, caplog, mark):
    knowledge = build_table(f"subject,waterproof,can float / raft,{mark},{mark} / sieve,,n/a")
    expected = [("raft", "is", "waterproof"), ("sieve", "is not", "waterproof"), ("raft", "can", "float")]
    assert get_fact_set(knowledge) == normalize_facts(expected)
    assert "an empty cell as no in 'waterproof'." in caplog.text


@pytest.mark.parametrize("table", ["subject,dry / raft,✗ / sieve,", "subject,dry,light / raft,x,✓ / sieve,,✓"])
def test_column_of_only_crosses_is_refused(build_table, table):
    with pytest.raises(InputError, match=r"'dry' has only crosses.*yes or no"):
        build_table(table)


@pytest.mark.parametrize(
    "table",
    [
        "subject,relation,object / saw,cuts,wood / pointer,starts with,* / @,marks,decorator / line,ends with,;",
        "subject,cuts,sign / saw,wood, / pointer,,* / rating,?,★★",
    ],
)
def test_terms_that_cannot_match_are_reported(build_table, caplog, table):
    assert get_fact_set(build_table(table)) == {("saw", "cuts", "wood")}
    assert "skipped 3 term(s) that no text can match, first '*' in row 3" in caplog.text


@pytest.mark.parametrize("header", ["subject\trelation\tobject / saw\tcuts", "subject\tcuts / saw"])
@pytest.mark.parametrize(
    "cell",
    [
        "['oak', \"cat's claw\"]",
        "['oak' 'cat\\'s claw']",
        "('oak', None, nan, 'cat\\'s claw', '',)",
        "{'oak', \"cat's claw\"}",
        "[np.str_('oak'), np.str_(\"cat's claw\")]",
        '[ "oak", "cat\'s claw" ]',
    ],
)
def test_printed_list_gives_one_fact_per_item(build_table, header, cell):
    assert get_fact_set(build_table(f"{header}\t{cell}")) == {("saw", "cuts", "oak"), ("saw", "cuts", "cat's_claw")}


def test_list_of_subjects_gives_one_fact_per_item():
    knowledge = Knowledge.from_facts([("['saw', 'axe']", "cuts", "wood")])
    assert get_fact_set(knowledge) == {("saw", "cuts", "wood"), ("axe", "cuts", "wood")}


@pytest.mark.parametrize("cell", ["['oak', ..., 'elm']", "[['oak'], ['elm']]"])
def test_truncated_or_nested_list_is_refused(cell):
    with pytest.raises(InputError, match="not a flat list of strings"):
        Knowledge.from_facts([("saw", "cuts", cell)])


def test_only_an_inferred_header_is_reported(build_table, caplog):
    rows = "Food,Habitat / Cow,Grass,Field / Cat,Fish,House"
    build_table(f"subject,{rows}")
    build_table(f"Animal,{rows}", subject="Animal")
    assert not caplog.records
    build_table(f"Animal,{rows}")
    [record] = caplog.records
    assert record.levelname == "WARNING"
    assert re.search(r"'Animal \| Food \| Habitat'.*--fact-column subject=Animal.*add a header", record.getMessage())


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("ID,Name,Cuts / 101,saw,wood / 205,knife,bread", ("saw", "cuts", "wood")),
        ("tool_id,tool,cuts / T1,saw,wood / T2,knife,bread", ("saw", "cuts", "wood")),
        ("Code,Stock,Tool,Cuts / AB-1001,4,saw,wood / AB-2040,9,knife,bread", ("saw", "cuts", "wood")),
        (",Tool,Cuts / 7,saw,wood / 3,knife,bread", ("saw", "cuts", "wood")),
        ("Peru,Lima / Japan,Tokyo / Italy,Rome", ("peru", "relatedto", "lima")),
        ("Peru,Lima, / Japan,Tokyo,", ("peru", "relatedto", "lima")),
    ],
)
def test_first_remedy_of_a_refusal_works(build_table, table, expected):
    with pytest.raises(InputError) as refusal:
        build_table(table)
    options = shlex.split(re.search(r"(--fact-column \w+=\w+ ?)+", str(refusal.value))[0])
    assert expected in get_fact_set(build_table(table, **dict(option.split("=") for option in options[1::2])))
