"""Links from communication_matrix.json where there is no trace. The judges are the raw data and the planted faults."""

import json
import shutil

from support import CaptureTest, only, query, read_json
from test_text_exports import ExportTest, codes

MATRIX, COLLECTIVES = "communication_matrix.json", "communication.json"


def slow_links(summary):
    return [finding for finding in summary["findings"] if finding["kind"] == "slow_link"]


def limits(summary):
    return " ".join(summary["answers"][0]["limits"])


def remove(folder, *patterns):
    for pattern in patterns:
        for path in list(folder.rglob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


class VendorsFiles(ExportTest):
    """The case has a slow link between ranks 1 and 3."""

    def link_uses(self):
        return sorted(row for path in (self.folder / "out").glob("*/*/analysis.db")
                      for row in query(path, "SELECT group_name, member, link, transfers, round(mb, 2), round(ms, 2) "
                                             "FROM LinkUse"))

    def test_they_give_the_links_of_the_raw_data_and_a_trace_is_not_added_to(self):
        raw, text = self.export("synth-cluster-8")
        expected, uses = only(slow_links(self.answer(raw))), self.link_uses()
        self.assertTrue(uses)
        for gone in ("nothing", "trace_view.json", "profiler_metadata.json", "kernel_details.csv"):
            with self.subTest(gone):
                remove(text, gone)
                shutil.rmtree(self.folder / "out")
                summary = self.answer(text)
                found = only(slow_links(summary))
                self.assertEqual({found["from"], found["to"]}, {1, 3})
                self.assertAlmostEqual(found["ms"], expected["ms"], delta=0.05 * expected["ms"])
                self.assertEqual(self.link_uses(), uses)
                self.assertEqual("at most" in found["text"], gone != "nothing")
                self.assertEqual("sums in communication_matrix.json" in limits(summary), gone != "nothing")

    def test_only_the_chosen_steps_count(self):
        _, text = self.export("synth-cluster-8")
        remove(text, "trace_view.json", "task_time.csv")
        for gone in ("nothing", "kernel_details.csv"):
            remove(text, gone)
            summary = self.summary(text, "-o", self.folder / gone, "--steps", 11)
            self.assertIn("over 2 transfers", only(slow_links(summary))["text"])

    def test_the_two_files_need_no_other(self):
        _, text = self.export("synth-cluster-8")
        remove(text, "trace_view.json", "*.csv")
        found = only(slow_links(self.answer(text)))
        self.assertEqual({found["from"], found["to"]}, {1, 3})

    def test_without_the_sizes_of_transfers_no_link_is_judged(self):
        _, text = self.export("synth-cluster-8")
        remove(text, "trace_view.json", COLLECTIVES)
        summary = self.answer(text)
        self.assertEqual(slow_links(summary), [])
        self.assertIn("Links are not judged", limits(summary))

    def test_a_cut_matrix_is_damage(self):
        files = self.files()
        folder = self.alone(files, "kernel_details.csv", COLLECTIVES, MATRIX)
        (folder / MATRIX).write_bytes((files / MATRIX).read_bytes()[:-900])
        self.assertIn("cut_export", codes(self.answer(folder, status=3)))


class MadeUpFiles(CaptureTest):
    """Four ranks of one group. A transfer takes 20 µs and moves 20 GB/s, unless its link is slow."""

    def write(self, transfers, slow=None, name="allreduce-total", matrix_factor=1):
        """`transfers` gives the sizes in MB that a rank moves to each peer."""
        for rank in range(4):
            links, sizes = {}, {}
            for peer in set(range(4)) - {rank}:
                times = [(size, (0.02 + size / 20) * (3 if (rank, peer) == slow else 1)) for size in transfers(rank)]
                for size, ms in times:
                    sizes[size] = [sizes.get(size, (0, 0))[0] + 1, sizes.get(size, (0, 0))[1] + ms]
                links[f"{rank}-{peer}"] = {"Transport Type": "HCCS", "Transit Time(ms)": sum(ms for _, ms in times),
                                           "Transit Size(MB)": matrix_factor * sum(transfers(rank))}
            collective = {"Communication Time Info": {"Start Timestamp(us)": 1.7e15, "Elapse Time(ms)": 30},
                          "Communication Bandwidth Info": {"HCCS": {"Size Distribution": sizes}}}
            folder = self.folder / f"job/rank_{rank}"
            folder.mkdir(parents=True, exist_ok=True)
            for file, entries in ((COLLECTIVES, {"hcom_allReduce__7_0_1@7": collective}),
                                  (MATRIX, {f"{name}@7": links, "allreduce-top1@7": links, "Total Op Info": links})):
                (folder / file).write_text(json.dumps({"step1": {"p2p": {}, "collective": entries}}))
            (folder / "step_trace_time.csv").write_text(
                "Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,Bubble\n"
                "1,50000,1000,29000,30000,100,51100,0\n")
        return self.summary(self.folder / "job", "-o", self.folder / "out", "--force")

    def test_totals_and_single_collectives_name_the_link_and_lose_no_more_than_is_exposed(self):
        for name in ("allreduce-total", "hcom_allReduce__7_0_1"):
            found = only(slow_links(self.write(lambda rank: [10] * 4, slow=(2, 0), name=name)))
            self.assertEqual((found["from"], found["to"], found["ms"]), (2, 0, 1))
            self.assertIn("moves 6.4 GB/s where 19.2 GB/s is usual, over 4 transfers", found["text"])

    def test_the_same_bytes_in_smaller_pieces_are_no_slow_link(self):
        for pieces in ([0.125] * 320, [20] + [0.05] * 400):
            self.assertEqual(slow_links(self.write(lambda rank: pieces if rank == 1 else [10] * 4)), [])

    def test_files_that_disagree_are_not_used(self):
        summary = self.write(lambda rank: [10] * 4, slow=(2, 0), matrix_factor=2)
        self.assertEqual(slow_links(summary), [])
        self.assertIn("Links are not judged", limits(summary))


class SimulatedJobs(CaptureTest):
    def without_trace(self, job):
        self.analyse(job, "--export", "text")
        remove(job, "FRAMEWORK", "PROF_*", "*.db", "trace_view.json", "npuanalyse_*", "cluster_analysis_output")
        return self.summary(job)

    def test_a_planted_link_is_named_and_a_late_rank_is_no_slow_link(self):
        layout = ("--ranks", 4, "--ranks-per-host", 2, "--layers", 1)
        for name, fault in (("link", ("--slow-link", "0-2:3")), ("late", ("--late-rank", 2))):
            job = self.simulate(*layout, *fault, name=name)
            planted = [set(fault["ranks"]) for fault in read_json(job / "truth.json")["faults"] if "ranks" in fault]
            summary = self.without_trace(job)
            self.assertEqual([{found["from"], found["to"]} for found in slow_links(summary)], planted)
            self.assertIn("sums in communication_matrix.json", limits(summary))

    def test_the_only_link_of_a_job_is_not_called_fine(self):
        summary = self.without_trace(self.simulate("--ranks", 2, "--layers", 1, "--slow-link", "0-1"))
        self.assertEqual(slow_links(summary), [])
        self.assertRegex(limits(summary), r"no like one .* not judged, such as that from rank \d to rank \d at 4\.")
