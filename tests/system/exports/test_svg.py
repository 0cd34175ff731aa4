"""The SVG flame graph as a picture, read by an XML parser. test_html.py runs its script."""

from collections import namedtuple
from xml.etree import ElementTree

import pytest
from harness import PROF, run
from synthetic import Process, write, write_stacks

Frame = namedtuple("Frame", "x y width colour title label")


def picture(*arguments):
    return ElementTree.fromstring(run(PROF, "export", "--format", "svg", *arguments).stdout)


def frames_of(svg):
    frames = {}
    for group in svg.find("{*}g[@id='frames']"):
        box, title = group.find("{*}rect"), group.findtext("{*}title")
        place = (float(box.get(name)) for name in ("x", "y", "width"))
        colour = bytes.fromhex(box.get("fill")[1:])
        frames[title.split("\n")[0]] = Frame(*place, colour, title, group.findtext("{*}text"))
    return frames


def leaves(path, **counts):
    return write_stacks(path, {f"main;{name}": count for name, count in counts.items()})


def test_frames_are_as_wide_as_their_share_and_hang_below_their_caller(tmp_path):
    frames = frames_of(picture(leaves(tmp_path / "p", small=100, large=600, middle=300)))
    main = frames["main"]
    for name, start, share in [("large", 0, 0.6), ("middle", 0.6, 0.3), ("small", 0.9, 0.1)]:
        assert frames[name].x == pytest.approx(main.x + start * main.width, abs=1)
        assert frames[name].width == pytest.approx(share * main.width, abs=1)
        assert frames[name].y > main.y and frames[name].label == name
    assert "600 ms (60.00%)" in frames["large"].title


@pytest.mark.parametrize(
    "name, share, label",
    [
        ("app::json::Parser<char, 16>::read(std::string const&) const", 10, "Parser::read"),
        ("app::json::Parser<char, 16>::read(std::string const&) const", 5, "read"),
        ("app::Less::operator()(Item const&, Item const&)", 8, "operator()"),
        ("Mono.CSharp.Block.Resolve(BlockContext, int)", 10, "Block.Resolve"),
        ("Mono.CSharp.Block.Resolve(BlockContext, int)", 6, "Resolve"),
        ("Mono.CSharp.Block..ctor(Block, int)", 8, "Block..ctor"),
        ("Mono.CSharp.LocatedToken", 8, "LocatedToken"),
        ("parse_all.cold", 5, ""),
    ],
)
def test_a_narrow_frame_keeps_the_telling_part_of_its_name(tmp_path, name, share, label):
    profile = write_stacks(tmp_path / "p", {name: share, "rest": 100 - share})
    assert frames_of(picture(profile))[name].label == label


def test_two_profiles_are_coloured_by_change(tmp_path):
    old = leaves(tmp_path / "old", grew=200, steady=290, shrank=500)
    new = leaves(tmp_path / "new", grew=500, steady=300, shrank=200, fresh=100)
    frames = frames_of(picture("--base", old, new))
    redness = {name: frame.colour[0] - frame.colour[2] for name, frame in frames.items()}
    assert min(redness["grew"], redness["fresh"], -redness["shrank"]) > 50
    assert abs(redness["steady"]) < 10 and "was 290 ms (within noise)" in frames["steady"].title


def test_frames_too_narrow_to_see_are_left_out_and_still_counted(tmp_path):
    process = Process().sample("main;hot", value=10**9).sample("main;tiny", value=10**4)
    svg = picture(write(tmp_path / "p", process))
    assert set(frames_of(svg)) == {"all", "main", "hot"}
    assert "samples: 2" in frames_of(svg)["main"].title


def test_damage_and_emptiness_are_written_on_the_picture(tmp_path):
    profile = leaves(tmp_path / "p", work=500, more=500)
    profile.write_bytes(profile.read_bytes()[:-10])
    assert "cut short" in "".join(picture(profile).itertext())
    assert "Nothing matches" in "".join(picture("--thread", "nobody", profile).itertext())


def test_characters_that_xml_forbids_do_not_break_it(tmp_path):
    name = "a\x01\x7f\ufffe\uffff\udcff&<b"
    svg = picture(write(tmp_path / "p", Process(name).sample([(name, name, name, 1)])))
    assert [name for name in frames_of(svg) if name.endswith("&<b")]
