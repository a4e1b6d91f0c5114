# SPDX-License-Identifier: GPL-2.0
"""Flame graphs: as files, and in Chromium, by clicking and searching."""
import json
import random
import re
import shutil
import unittest
from xml.etree import ElementTree

from chromium import Chromium
from recording import Recording, expected
from rig import PERF, Case

WIDTH = 920
ORANGE, GREEN, VERMILION, SKY_BLUE, GREY = "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#ddd"
SPIN = """#include <time.h>
volatile long sink;
__attribute__((noinline)) void hot(void) { while (clock() < CLOCKS_PER_SEC / 2) for (int i = 0; i < 1e6; i++) sink++; }
int main(void) { hot(); }
"""
MARKUP = "evil]]></script><script>alert('x')</script>&amp;"
METHOD = "ns::Table<std::pair<int, long>>::operator[](int)"
# Samples of cycles, 10,000 in all, and level 1, by chain from the function to main.
CHAINS = {("chase", "resolve"): (4000, (5, 3, 82, 10)), ("sum", "resolve"): (1000, (4, 2, 14, 80)),
          ("parse", "parse", "read"): (2000, (25, 45, 10, 20)), ("sum", "read"): (1000, (4, 2, 14, 80)),
          (MARKUP,): (1500, (60, 5, 5, 30)), (METHOD,): (500, (5, 5, 10, 80))}


class Drawing(Case):
    def draw(self, chains, *options, **more):
        names = dict.fromkeys(name for chain in chains for name in (*chain, "main"))
        recording = Recording(self.dir / "perf.data", names, chains=True, **more)
        for (name, *callers), (cycles, shares) in chains.items():
            recording.add(name, expected(cycles, shares), [*callers, "main"])
        recording.write()
        self.call(PERF, "report", "--svg", "out.svg", *options)
        return self.dir / "out.svg"

    def boxes(self):
        """By the first line of their tooltips."""
        return {group[0].text.split("\n")[0]: group
                for group in ElementTree.parse(self.dir / "out.svg").iterfind(".//{*}g[@data-at]")}


class Files(Drawing):
    def test_ten_thousand_functions(self):
        """Each has one sample, so the boxes under main add up to the whole, merged or not."""
        for padding, depth in ((0, 1), (300, 1), (40, 12)):
            dice = random.Random(1)
            names = [f"function_{number}" + "x" * padding for number in range(10000)]
            chains = {(name, *dice.sample(names[:3 * depth], depth - 1)): (1, (0, 0, 0, 100))
                      for name in names}
            path = self.draw(chains)
            self.assertLess(path.stat().st_size, 2e6)
            boxes = list(ElementTree.parse(path).iterfind(".//{*}g[@data-at]"))
            row = boxes[2][1].get("y")
            self.assertAlmostEqual(sum(float(box.get("data-at").split()[1]) for box in boxes
                                       if box[1].get("y") == row), 100, places=2)
            self.assertEqual(any("merged" in box[0].text for box in boxes), bool(padding))
            self.assertEqual("are merged" in path.read_text(), bool(padding))

    def stripes(self, name):
        """A box's colours, in percent of its width."""
        whole, *parts = self.boxes()[name].findall("{*}rect")
        return {part.get("fill"): round(100 * float(part.get("width")) / float(whole.get("width")))
                for part in parts or [whole]}

    def test_a_box_has_the_colours_of_its_subtree(self):
        self.draw(CHAINS)
        # It has no samples of its own: 0.8 x 82 + 0.2 x 14, and 0.8 x 10 + 0.2 x 80.
        self.assertHas(self.stripes("resolve"), {ORANGE: 68, GREEN: 24})

    def test_the_filters_of_the_table_apply(self):
        self.draw(CHAINS, "--symbols", "sum")
        self.assertCountEqual(self.boxes(), ["all", "main", "resolve", "read", "sum"])

    def test_a_difference(self):
        """One function doubles, one is gone, and one moves by less than its noise."""
        mix = (20, 10, 40, 30)
        for name, slow, gone, noisy in (("before", 2000, 1000, 3000), ("after", 4000, 0, 3020)):
            self.draw({("slow", "caller"): (slow, mix), ("gone",): (gone, mix), ("noisy",): (noisy, mix)})
            (self.dir / "perf.data").rename(self.dir / name)
        self.call(PERF, "diff", "--topdown", "--svg", "out.svg", "before", "after")
        self.assertEqual([self.stripes(name) for name in ("slow", "caller", "gone", "noisy")],
                         [{VERMILION: 50}, {VERMILION: 50}, {SKY_BLUE: 100}, {GREY: 100}])
        self.assertIn("2.00 G before, 4.00 G after", self.boxes()["slow"][0].text)
        self.assertEqual(self.chapters()[1:], ["Findings", "What changed, and who calls it",
                                               "The functions and their lines", "What helps"])

    def chapters(self):
        return [text.text for text in
                ElementTree.parse(self.dir / "out.svg").iterfind("{*}text[@font-size='14']")]

    def test_the_story_of_locate(self):
        self.needs_real_counters()
        self.call("gcc", "-O1", "-g", "-o", "spin", self.write("spin.c", SPIN))
        self.call(PERF, "stat", "--locate", "-j", "--svg", "out.svg", "./spin")
        self.assertEqual([name for name in self.chapters() if "top-down" not in name],
                         ["The lines", "What helps", "The time", "The timeline", "Findings", "The flame graph"])
        self.assertIn("hot", self.boxes())
        self.assertRegex(" ".join(ElementTree.parse(self.dir / "out.svg").getroot().itertext()),
                         r"(?s)spin.c:3 in hot.*clock\(\) < CLOCKS_PER_SEC.*wall_running")

    def lanes(self):
        """Each label, and the pixels that are underlined as the critical path."""
        return [(lane.find("{*}text").text,
                 sum(int(width) for path in lane.iterfind("{*}path[@stroke='#000']")
                     for width in re.findall(r"h(\d+)", path.get("d"))))
                for lane in ElementTree.parse(self.dir / "out.svg").iterfind("{*}g[@class='lane']")]

    def test_the_lanes_of_a_script(self):
        self.needs_real_counters()
        self.call(PERF, "stat", "--locate", "--svg", "out.svg", "sh", "-c",
                  "sleep 0.1 & sleep 1; wait; echo 0 $((1 << 59)) '<all>' >marker-$$.txt")
        lanes = dict(self.lanes())
        self.assertIn("region <all>", lanes)
        self.assertGreater(lanes["sleep 1"], lanes["sleep 0.1"])
        self.call(PERF, "stat", "--locate", "--svg", "out.svg", "sh", "-c", "for i in $(seq 60); do sleep 0; done")
        self.assertLessEqual(len(self.lanes()), 30)
        self.assertRegex("\n".join(dict(self.lanes())), r"sleep \(\d\d more\)")


@unittest.skipUnless(shutil.which("chromium"), "needs chromium")
class Browser(Drawing):
    @classmethod
    def setUpClass(cls):
        try:
            cls.browser = Chromium()
        except (EOFError, BrokenPipeError):
            raise unittest.SkipTest("chromium does not start here") from None
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        super().setUp()
        self.path = self.draw(CHAINS)
        self.browser.open(self.path)

    def tearDown(self):
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        self.assertEqual([sent["request"]["url"] for sent in
                          self.browser.seen("Network.requestWillBeSent")], [self.path.as_uri()])
        self.assertNotIn("alert", [dialog["type"] for dialog in
                                   self.browser.seen("Page.javascriptDialogOpening")])

    def box(self, name):
        first_line = json.dumps(name + "\n")
        return ("[...document.querySelectorAll('g')]"
                f".find(g => g.firstChild.textContent.startsWith({first_line}))")

    def assertWidths(self, percents):
        for name, percent in percents.items():
            self.assertAlmostEqual(self.browser.value(f"{self.box(name)}.getBoundingClientRect().width"),
                                   WIDTH * percent / 100, delta=1.5, msg=name)

    def text(self, name):
        return self.browser.value(f"document.getElementById('{name}').textContent")

    def search(self, term):
        self.browser.answer = term
        self.browser.click("document.getElementById('search')")
        return self.text("matched")

    def test_a_click_zooms(self):
        self.assertWidths({"main": 100, "resolve": 50, "chase": 40, "read": 30})
        self.browser.click(self.box("resolve"))
        self.assertWidths({"main": 100, "resolve": 100, "chase": 80, "read": 0})
        self.browser.click("document.getElementById('unzoom')")
        self.assertWidths({"main": 100, "resolve": 50, "chase": 40, "read": 30})

    def test_a_search_counts_each_sample_once(self):
        for term, matched in (("sum", "20.0"), ("parse", "20.0"), ("^(read|parse|sum)$", "40.0"),
                              ("operator[](", "5.0"), ("</script>", "15.0"), ("nothing", "0.0")):
            self.assertEqual(self.search(term), f"Matched: {matched}%", term)
        self.assertEqual(self.search(""), "")

    def test_names_stay_text(self):
        self.browser.click(self.box(MARKUP))
        self.assertWidths({MARKUP: 100})
        self.assertIn("evil]]>", self.browser.value(f"{self.box(MARKUP)}.lastElementChild.textContent"))
        self.assertEqual(self.browser.value("document.querySelectorAll('script').length"), 1)

    def test_pointing_gives_the_numbers(self):
        self.browser.mouse(self.box("chase"), "mouseMoved")
        self.assertRegex(self.text("details"), r"^chase: 40.0% of all, \d+ samples")

    def test_it_looks_the_same_without_scripts(self):
        self.browser.mouse("document.querySelector('text')", "mouseMoved")
        scripted = self.browser.screenshot()
        self.browser.open(self.path, scripts=False)
        self.assertTrue(self.browser.screenshot() == scripted)
