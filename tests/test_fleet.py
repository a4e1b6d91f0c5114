# SPDX-License-Identifier: GPL-2.0
"""--prometheus, read by the real node_exporter and Prometheus on the loopback interface."""
import json
import re
import socket
import subprocess
import time
import urllib.parse
import urllib.request

from rig import PERF, TOP, Case, objects


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"127.0.0.1:{server.getsockname()[1]}"


class Fleet(Case):
    def samples(self, *options, **more):
        self.stat("icelake", "icelake-steady", "--prometheus=out.prom", *options, **more)
        text = (self.dir / "out.prom").read_text()
        self.call("promtool", "check", "metrics", stdin=text)
        return dict(re.findall(r"(?m)^perf_topdown_(.*) (\S+)$", text))

    def spawn(self, *command):
        process = subprocess.Popen(command, cwd=self.dir, env=self.env, stderr=subprocess.DEVNULL)
        self.addCleanup(lambda: (process.kill(), process.wait()))

    def test_shares_and_counters(self):
        self.assertHas(self.samples("-C0", "-I10", "--interval-count=3"),
                       {'ratio{node="tma_backend_bound",scope="all"}': "0.4000",
                        'slots_total{scope="all"}': "3000000000",
                        'node_slots_total{node="tma_backend_bound",scope="all"}': "1200000000"})

    def test_a_withheld_value_is_absent(self):
        samples = self.samples(rows="0x8300 140737488355327")
        self.assertIn('verdict{verdict="invalid",scope="all"}', samples)
        self.assertNotIn('ratio{node="tma_backend_bound",scope="all"}', samples)

    def test_names_stay_text(self):
        (self.dir / 'a"b\\c').symlink_to("/bin/sleep")
        process = subprocess.Popen(['./a"b\\c', "600"], cwd=self.dir)
        self.addCleanup(lambda: (process.kill(), process.wait()))
        self.assertIn(f'slots_total{{scope="a\\"b\\\\c-{process.pid}"}}',
                      self.samples("--per-thread", "-p", process.pid))
        (row,) = objects(self.stat("icelake", "icelake-steady", "-j", "-ecycles", "--per-thread", "-p",
                                   process.pid))
        self.assertEqual(row["thread"], f'a"b\\c-{process.pid}')

    def test_a_vanished_folder_is_an_error(self):
        (self.dir / "folder").mkdir()
        self.assertIn("Cannot write --prometheus", self.stat(
            "icelake", "icelake-steady", "--prometheus=folder/out.prom", workload=("rm", "-r", "folder"),
            status=None))

    def test_the_manuals_query_weighs_hosts(self):
        """One CPU at 40 % and three at 10 % are 17.5 % together."""
        (query,) = re.findall(r"(?s)```promql\n(.*?)```", (TOP / "Documentation/service.md").read_text())
        targets, server = [free_port(), free_port()], free_port()
        for target, cpus, rows in zip(targets, ("0", "0-2"), ("", "0x8200 5e8\n0x8300 1e8")):
            (self.dir / cpus).mkdir()
            replay, machine, counts = self.on("icelake", "icelake-steady", rows)
            self.spawn(replay, machine, (self.dir / counts).rename(self.dir / f"counts{cpus}"), PERF,
                       "stat", f"-C{cpus}", "-I100", f"--prometheus={cpus}/topdown.prom")
            self.spawn("prometheus-node-exporter", f"--web.listen-address={target}",
                       "--collector.disable-defaults", "--collector.textfile",
                       f"--collector.textfile.directory={cpus}")
        self.write("config", json.dumps({"scrape_configs": [{
            "job_name": "hosts", "scrape_interval": "1s", "static_configs": [{"targets": targets}]}]}))
        self.spawn("prometheus", "--config.file=config", "--storage.tsdb.path=data",
                   f"--web.listen-address={server}")
        opener, share = urllib.request.build_opener(urllib.request.ProxyHandler({})), None
        for _ in range(120):
            time.sleep(1)
            try:
                with opener.open(f"http://{server}/api/v1/query?query={urllib.parse.quote(query)}") as reply:
                    share = {row["metric"]["node"]: float(row["value"][1])
                             for row in json.load(reply)["data"]["result"]}.get("tma_backend_bound")
            except OSError:
                continue
            if share and abs(share - 0.175) < 0.005:
                return
        self.fail(share)

    def test_json_for_a_fleet(self):
        tree = self.tree("icelake", "icelake-steady", "--td-no-counts")
        self.assertEqual(tree["host"], socket.gethostname())
        self.assertRegex(tree["time"], r"^\d{4}-\d\d-\d\dT")
        self.assertNotIn("counts", tree)
