"""A merge of several batches. The job is a short one many times over, so the short one's results say what is right."""

import sys
from collections import Counter

from support import BUILD, ROOT, CaptureTest, contents, only, query, read_json

sys.path.append(str(ROOT / "tests/bench"))
from long_jobs import repeat_collectives  # noqa: E402

TIMES = 1800
# The tool gives each 200 repeats steps of their own, and counts on by 100 in each repeat.
SETS_OF_STEPS = TIMES // 200
OPS = "WHERE hccl_op_name != 'Total Op Info'"
FIGURES = {
    "ClusterCommunicationTime": "rank_id, group_name, elapsed_time, transit_time, wait_time, idle_time",
    "ClusterCommunicationBandwidth": "rank_id, group_name, band_type, transit_size, transit_time, package_size, count",
}
LINKS = "SELECT hccl_op_name, group_name, src_rank, dst_rank, op_name, transit_size FROM ClusterCommunicationMatrix"


def times(rows, factor):
    return Counter({row: count * factor for row, count in Counter(rows).items()})


def first_name(name):
    kind, rest = name.split("__")
    group, number, tail = rest.split("_", 2)
    return f"{kind}__{group}_{int(number) % 100}_{tail}"


def listed_ops(results):
    """What cluster_communication.json says of each collective on each rank, but for when it ran."""
    return [(users, first_name(name), rank, entry["Communication Time Info"]["Elapse Time(ms)"],
             entry["Communication Bandwidth Info"]["HCCS"]["Transit Time(ms)"])
            for users, steps in read_json(results / "cluster_communication.json").items() for ops in steps.values()
            for name, ranks in ops.items() if not name.startswith("Total") for rank, entry in ranks.items()]


class LongMerge(CaptureTest):
    def test_every_collective_is_there_once_whatever_the_budget(self):
        job = self.simulate("--ranks", 4, "--ranks-per-host", 2, "--tp", 2, "--layers", 1, "--clock-skew", 2)
        out = self.folder / "out"
        short = only(self.summary(job, "-o", out)["jobs"])
        once = self.folder / "once"
        results = out / "cluster_analysis_output"
        results.rename(once)
        repeat_collectives(BUILD, out, TIMES)
        long = only(self.summary(job, "-o", out, "--merge")["jobs"])

        self.assertEqual((long["matched_collectives"], long["unmatched_collectives"]),
                         (TIMES * short["matched_collectives"], []))
        self.assertAlmostEqual(long["hosts"][1]["clock_offset_ms"], short["hosts"][1]["clock_offset_ms"], delta=0.05)
        ours, expected = results / "cluster_analysis.db", once / "cluster_analysis.db"
        self.assertEqual(query(ours, "PRAGMA integrity_check"), [("ok",)])
        for table, columns in FIGURES.items():
            sql = f"SELECT {columns} FROM {table} {OPS}"
            self.assertEqual(Counter(query(ours, sql)), times(query(expected, sql), TIMES))
        self.assertGreater(query(ours, "SELECT count(*) FROM ClusterCommunicationTime")[0][0], 65536)
        self.assertEqual(Counter(query(ours, LINKS)), times(query(expected, LINKS), SETS_OF_STEPS))
        self.assertEqual(Counter(listed_ops(results)), times(listed_ops(once), TIMES))

        roomy = contents(results)
        self.analyse(job, "-o", out, "--merge", "--force", "--memory", "64M", "-j1", "--scratch", self.folder)
        self.assertEqual(contents(results), roomy)
