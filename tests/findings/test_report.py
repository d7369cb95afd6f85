"""The HTML report in headless Chromium. With SCREENSHOTS=folder, it also keeps a picture of each page."""

import html
import json
import os
import re
import subprocess
from urllib.parse import unquote

import planted  # noqa: F401 (puts support on the path)
from support import CaptureTest

# Added to a copy of the page, it reports what the browser made of it.
PROBE = """<script>
const all = selector => [...document.querySelectorAll(selector)];
const drawn = selector => all(selector).filter(e => e.getBoundingClientRect().width > 0);
const darkest = selector => all(selector + " rect title").map(e => [e.parentNode.getAttribute("class"), e.textContent])
    .reduce((a, b) => b[0] > a[0] ? b : a, ["", ""])[1];
document.body.dataset.probe = JSON.stringify({
    verdict: document.querySelector("h1").textContent,
    kinds: all(".findings li").map(e => e.dataset.kind),
    strips: drawn(".strips rect").length, heat: drawn(".heat rect").length, curves: drawn(".curve").length,
    kernels: all(".kernels tr").map(e => e.cells[0].textContent),
    hottest: darkest(".heat"), slowest: darkest(".links"),
    links: all("a").map(e => e.getAttribute("href")),
    scripts: document.scripts.length, fetched: all("[src], link:not([href^=data])").length,
    overflows: document.documentElement.scrollWidth > innerWidth});
</script>"""


class Report(CaptureTest):
    def browse(self, page, *switches):
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        return subprocess.run(
            ["chromium", "--headless", *as_root, "--disable-gpu", "--disable-background-networking",
             "--disable-component-update", "--no-first-run", f"--user-data-dir={self.folder / 'browser'}",
             "--window-size=1000,1700", *switches, page.as_uri()],
            check=True, capture_output=True, text=True, timeout=300).stdout

    def look_at(self, job):
        summary = self.summary(job, "--export", "text" if len(list(job.iterdir())) < 20 else "db")
        report, probed = job / "npuanalyse_report.html", job / "probed.html"
        self.assertLess(report.stat().st_size, 2_000_000)
        probed.write_text(report.read_text().replace("</body>", PROBE + "</body>"))
        seen = json.loads(html.unescape(re.search('data-probe="([^"]*)"', self.browse(probed, "--dump-dom"))[1]))
        if "SCREENSHOTS" in os.environ:
            self.browse(report, f"--screenshot={os.environ['SCREENSHOTS']}/{len(summary['captures'])}.png")
        self.assertEqual(seen["verdict"], summary["answers"][0]["verdict"])
        self.assertEqual(seen["kinds"], [finding["kind"] for finding in summary["findings"]])
        self.assertEqual((seen["scripts"], seen["fetched"], seen["overflows"]), (1, 0, False))
        self.assertGreater(seen["strips"], 0)
        self.assertIn("MatMulV2", seen["kernels"])
        return seen

    def test_one_rank(self):
        job = self.simulate("--stacks", "--shapes", "--memory", "--gc")
        next(job.glob("*_ascend_pt")).rename(job / "a #1 <b>?_ascend_pt")
        seen = self.look_at(job)
        self.assertGreaterEqual(seen["curves"], 3)
        self.assertEqual([(job / unquote(link)).is_file() for link in seen["links"]], [True, True])

    def test_8_ranks(self):
        seen = self.look_at(self.simulate("--ranks", 8, "--steps", 4, "--late-rank", 5, "--slow-link", "1-3",
                                          "--stacks", "--memory"))
        self.assertEqual(seen["heat"], 8 * 4)
        self.assertRegex(seen["hottest"], "^rank 5,")
        self.assertRegex(seen["slowest"], "^(1 to 3|3 to 1),")

    def test_1024_ranks(self):
        seen = self.look_at(self.simulate("--ranks", 1024, "--tp", 1, "--pp", 512, "--steps", 1, "--layers", 1,
                                          "--late-rank", 701, "--late-ms", 400))
        self.assertEqual(seen["heat"], 128)
        self.assertRegex(seen["hottest"], "^rank 701,")
        self.assertIn("late_rank", seen["kinds"])
