# SPDX-License-Identifier: GPL-2.0
"""Headless Chromium, driven over a pipe by its DevTools protocol. It opens only local files."""
import base64
import json
import os
import signal
import subprocess
import tempfile

FLAGS = ["--headless", "--remote-debugging-pipe", "--disable-background-networking", "--disable-gpu",
         "--disable-component-update", "--disable-sync", "--disable-extensions", "--no-first-run",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1000,1400"]


class Chromium:
    def __init__(self):
        self.home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # It reads commands from descriptor 3 and answers on 4. Its sandbox refuses root.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", *FLAGS,
             f"--user-data-dir={self.home.name}", *["--no-sandbox"] * (os.getuid() == 0), "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0,
            env={"PATH": os.environ["PATH"], "HOME": self.home.name}, start_new_session=True)
        self.unread, self.last, self.session, self.events, self.answer = b"", 0, {}, [], ""
        try:
            target = self.call("Target.createTarget", url="about:blank")["targetId"]
        except (EOFError, BrokenPipeError):
            self.close()
            raise
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.home.cleanup()

    def send(self, method, **params):
        self.last += 1
        self.process.stdin.write(json.dumps({"id": self.last, "method": method, "params": params,
                                             **self.session}).encode() + b"\0")
        return self.last

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read(1 << 20)
            if not more:
                raise EOFError("Chromium has ended")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        if message.get("method") == "Page.javascriptDialogOpening":
            self.send("Page.handleJavaScriptDialog", accept=True, promptText=self.answer)
        return message

    def call(self, method, **params):
        number = self.send(method, **params)
        while (message := self.receive()).get("id") != number:
            pass
        return message["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, scripts=True):
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.events = []
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def value(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"]["value"]

    def mouse(self, element, *kinds):
        x, y = self.value(f"{{ const r = {element}.getBoundingClientRect(); "
                          "[r.x + r.width / 2, r.y + r.height / 2] }")
        for kind in kinds:
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def click(self, element):
        self.mouse(element, "mouseMoved", "mousePressed", "mouseReleased")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
