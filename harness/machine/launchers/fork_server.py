"""Makes a starting CPython import the pipeline's libraries, and then fork once for each run.

It is imported as `sitecustomize`, by an interpreter that has the pipeline's own command line. Each fork returns from
that import, so the interpreter itself finds the script, runs it and exits. fork_server.cpp is the other end of the
messages. Until the libraries are loaded, this uses only modules that every start loads or that are built in.
"""
from __future__ import annotations

import _frozen_importlib
import _io
import _signal
import _socket
import atexit
import gc
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, NoReturn

REFUSED = _signal.SIGRTMIN + 7  # The tracer has kept an import from a file or a socket of the pipeline's.
LONGEST_LINE = 1 << 14
LONGEST_REQUEST = 1 << 18
MOST_DESCRIPTORS = 250
SPARE_DESCRIPTOR = 900
INT_SIZE = 4
# A run that finds another state may do without a late import, which a fork then has all the same. That risk is taken
# only for this many modules, which are most of a tool's start.
LEAST_LATE_IMPORTS = 100
MOST_DRAWS = 1000  # By an import, from `random`. One that draws more is taken to have seeded it.
# With any other value numexpr starts threads on import, which would leave it, and so pandas, to each run.
NUMEXPR_THREADS = "NUMEXPR_NUM_THREADS"
STANDARD_LIBRARY = os.path.dirname(os.__file__)


class Channel:
    """Messages, each a list of words. The socket comes as standard input."""

    def __init__(self) -> None:
        self.socket = _socket.socket(fileno=os.dup(0))

    def send(self, *words: str) -> None:
        self.socket.send(b"\0".join(map(os.fsencode, words)))

    def receive(self, longest: int = LONGEST_LINE) -> tuple[list[str], list[int]]:
        data, extras, _, _ = self.socket.recvmsg(longest, _socket.CMSG_SPACE(MOST_DESCRIPTORS * INT_SIZE))
        if not data:
            os._exit(0)
        return os.fsdecode(data).split("\0"), [fd for extra in extras for fd in memoryview(extra[2]).cast("i")]

    def give_up(self, why: str) -> NoReturn:
        self.send("unsafe", why)
        os._exit(1)


class Unsafe(BaseException):
    """Ends the import of a module that each run must import for itself."""


def file_of(module: object) -> str:
    """Without waking a module that loads itself at its first use."""
    file = object.__getattribute__(module, "__dict__").get("__file__") if issubclass(type(module), type(os)) else None
    return file if isinstance(file, str) else ""


def lowest_free_descriptor() -> int:
    free = os.dup(0)
    os.close(free)
    return free


def has_lasting_threads() -> bool:
    """BLAS stops its threads before a fork and starts them on demand, and jemalloc does without its own."""
    child = os.fork()
    if child == 0:
        os._exit(0)
    os.waitpid(child, 0)
    time.sleep(0.02)  # A thread that has ended is listed until the tracer hears of it.
    for thread in os.listdir("/proc/self/task"):
        with open(f"/proc/self/task/{thread}/comm", "rb") as name:
            if int(thread) != os.getpid() and not name.read().startswith(b"jemalloc"):
                return True
    return False


def is_drawn_from(earlier: Any, later: Any) -> bool:
    """Whether `random` came from one state to the other by a few draws, as opposed to a seed."""
    generator = sys.modules["random"].Random()
    generator.setstate(earlier)
    for _ in range(MOST_DRAWS):
        generator.getrandbits(32)
        if generator.getstate()[1] == later[1]:
            return True
    return False


class Libraries:
    """Imports installed modules, and finds those that do more on import than a fork can inherit."""

    def __init__(self, plan: dict[str, list[str]]) -> None:
        installed = ("site-packages", "dist-packages", "lib-dynload")
        roots = [path for path in sys.path if path == STANDARD_LIBRARY or os.path.basename(path) in installed]
        self.roots = tuple(sorted((root + "/" for root in roots), key=len, reverse=True))
        self.plan = plan
        names = [name for name in map(self.module_in, plan["file"]) if name]
        certain = set(map(self.module_in, plan["certain"]))
        early = [name for name in names if name in certain]
        self.wanted = names if len(names) - len(early) >= LEAST_LATE_IMPORTS else early
        # The pipeline may put a folder on the path whose modules hide installed ones.
        own = {self.last_name(file) for file in plan["file"] if not file.startswith(self.roots)} - set(names)
        self.blocked = {*plan["blocked"], *own}
        self.skipped = set(plan["skipped"])
        self.learnt: list[tuple[str, str]] = []
        self.offences = 0
        self.loading: list[str] = []
        self.generators: dict[str, tuple[str, Any]] = {}
        self.variables_read: set[str] = set()
        self.folder_read = False

    @staticmethod
    def last_name(file: str) -> str:
        *folders, name = file.replace("/__pycache__", "").split("/")
        return folders[-1] if folders and name.startswith("__init__.") else name.partition(".")[0]

    def module_in(self, file: str) -> str:
        root = next((root for root in self.roots if file.startswith(root)), file)
        *names, last = file[len(root):].replace("__pycache__/", "").split("/")
        names += [] if last.startswith("__init__.") else [last.partition(".")[0]]
        return ".".join(names) if all(map(str.isidentifier, names)) and "__main__" not in names else ""

    def offend(self, *_: object) -> None:
        self.offences += 1

    def check_generators(self) -> None:
        """A fork seeds the shared generators anew, which would undo a seed that an import has given them."""
        for name, reader in (("random", "getstate"), ("numpy.random", "get_state")):
            if name in sys.modules and name not in self.loading:
                state = getattr(sys.modules[name], reader)()
                sample = repr([*state[1][:2], state[1][-1], *state[2:]])
                last_sample, last_state = self.generators.get(name, (sample, state))
                self.offences += sample != last_sample and (name != "random" or not is_drawn_from(last_state, state))
                self.generators[name] = sample, state

    def is_blocked(self, name: str) -> bool:
        return name in self.blocked or ("." in name and self.is_blocked(name.rpartition(".")[0]))

    def block(self, name: str) -> NoReturn:
        self.blocked.add(name)
        self.learnt.append(("blocked", name))
        for loaded in [loaded for loaded in sys.modules if loaded == name or loaded.startswith(name + ".")]:
            del sys.modules[loaded]
        raise Unsafe

    def guarded(self, load: Callable[..., Any]) -> Callable[..., Any]:
        def footprint() -> tuple[int, ...]:
            sys.stdout.flush()
            return lowest_free_descriptor(), os.lseek(0, 0, os.SEEK_CUR), os.lseek(1, 0, os.SEEK_CUR)

        def guarded_load(name: str, *rest: object) -> Any:
            if self.is_blocked(name):
                self.offend()
                raise Unsafe
            self.skipped.add(name)
            self.check_generators()
            offences, before, threads = self.offences, footprint(), os.stat("/proc/self/task").st_nlink
            self.loading.append(name)
            try:
                return load(name, *rest)
            finally:
                self.loading.pop()
                self.check_generators()
                file = file_of(sys.modules.get(name))
                if (self.offences > offences or footprint() != before
                        or (file and not file.startswith(self.roots))
                        or (os.stat("/proc/self/task").st_nlink > threads and has_lasting_threads())):
                    self.offend()
                    self.block(name)

        return guarded_load

    def watch_reads(self) -> Callable[[], None]:
        """Notes what imports learn without a system call. Returns what ends that."""
        varying = set(self.plan["varying"])
        plain_environ, plain_getcwd = type(os.environ), os.getcwd
        scanners: set[tuple[str, ...]] = set()

        def variable(environ: Any, name: Any) -> Any:
            if tuple(self.loading) not in scanners:
                self.variables_read.add(os.fsdecode(name))
                self.offences += os.fsdecode(name) in varying
            return plain_getitem(environ, name)

        def names(environ: Any) -> Any:
            scanners.add(tuple(self.loading))
            return plain_iter(environ)

        def getcwd() -> str:
            self.folder_read |= any(not name.startswith("multiprocessing") for name in self.loading[-1:])
            return plain_getcwd()

        def reader(method: str) -> Callable[..., Any]:
            def read(arguments: list[str], *rest: object) -> Any:
                self.offences += rest != (0,)
                return getattr(list, method)(arguments, *rest)
            return read

        readers = ("__getitem__", "__iter__", "__len__", "__contains__") if self.plan["arguments-vary"] else ()
        arguments = type("list", (list,), {method: reader(method) for method in readers})
        sys.argv = arguments(sys.argv) if readers else sys.argv
        # Many libraries search all variables for their own prefix. One that keeps them all gets nonsense.
        os.environ.update(dict.fromkeys(varying, f"unknown-on-import-{os.getpid()}"))
        plain_getitem, plain_iter = plain_environ.__getitem__, plain_environ.__iter__
        setattr(plain_environ, "__getitem__", variable)
        setattr(plain_environ, "__iter__", names)
        os.getcwd = getcwd

        def stop() -> None:
            os.getcwd = plain_getcwd
            setattr(plain_environ, "__getitem__", plain_getitem)
            setattr(plain_environ, "__iter__", plain_iter)
            for method in readers:
                delattr(arguments, method)

        return stop

    def load(self) -> None:
        """Unless `learnt` stays empty, the interpreter holds half-imported modules and is of no further use."""
        threads = os.environ.get(NUMEXPR_THREADS)
        os.environ[NUMEXPR_THREADS] = "1"
        stop_watching = self.watch_reads()
        handler = _signal.signal(REFUSED, self.offend)
        plain_load = _frozen_importlib._find_and_load
        _frozen_importlib._find_and_load = self.guarded(plain_load)
        for name in self.wanted:
            if name in self.skipped or name in sys.modules or self.is_blocked(name):
                continue
            try:
                __import__(name)
            except BaseException:
                self.learnt.append(("skipped", name))
        _frozen_importlib._find_and_load = plain_load
        _signal.signal(REFUSED, handler)
        stop_watching()
        del os.environ[NUMEXPR_THREADS]
        os.environ.update({} if threads is None else {NUMEXPR_THREADS: threads})


def leave_the_path() -> None:
    """Takes this module out of the pipeline's way, and imports the sitecustomize that it has hidden."""
    folder, _, others = os.environ.pop("PYTHONPATH").partition(":")
    os.environ.update({"PYTHONPATH": others} if others else {})
    sys.path.remove(folder)
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


def script_folders() -> list[str]:
    """What the interpreter will put at the head of the path."""
    if getattr(sys.flags, "safe_path", False):
        return []
    if sys.argv[0] in ("-m", "-c", "-", ""):
        return [os.getcwd() if sys.argv[0] == "-m" else ""]
    return [os.path.dirname(os.path.realpath(sys.argv[0]))]


def take_descriptors(channel: Channel, given: list[int], numbers: list[int]) -> None:
    spare = max(SPARE_DESCRIPTOR, *given, *numbers)
    for place, fd in enumerate([channel.socket.detach(), *given], 1):
        os.dup2(fd, spare + place, inheritable=False)
        os.close(fd)
    channel.socket = _socket.socket(fileno=spare + 1)
    for place, number in enumerate(numbers, 2):
        os.dup2(spare + place, number)
        os.close(spare + place)
    # The streams remember their position and whether they can seek. Libraries may hold them, so they are not replaced.
    streams: list[Any] = [sys.__stdin__, sys.__stdout__, sys.__stderr__]
    for number, stream in enumerate(streams):
        buffer = stream.buffer
        old = getattr(buffer, "raw", buffer)
        raw: Any = _io.FileIO(number, old.mode, closefd=False)
        raw.name = old.name
        if buffer is old:
            buffer = raw
        else:
            buffer.__init__(raw, raw._blksize)
        stream.__init__(buffer, stream.encoding, stream.errors, "\n", stream.line_buffering, stream.write_through)


def report_late_changes(channel: Channel, libraries: Libraries) -> None:
    """A pipeline that changes what an import has read may have meant to do so before that import."""
    def reporting(change: Callable[..., None], what: Callable[..., str]) -> Callable[..., None]:
        def report(*arguments: Any, **more: Any) -> None:
            change(*arguments, **more)
            if changed := what(*arguments):
                channel.send("unsafe", f"a run changed {changed}, which a library reads when it is imported")
        return report

    def variable(name: bytes, value: bytes | None = None) -> str:
        text = os.fsdecode(name)
        is_new = os.environ.get(text) != (None if value is None else os.fsdecode(value))
        return f"${text}" if is_new and text in libraries.variables_read else ""

    folder = os.getcwd()
    os.putenv, os.unsetenv = reporting(os.putenv, variable), reporting(os.unsetenv, variable)
    if libraries.folder_read:
        os.chdir = reporting(os.chdir, lambda *_: "its working folder" if os.getcwd() != folder else "")


def become_run(channel: Channel, libraries: Libraries, request: list[str], given: list[int]) -> None:
    """The request holds a number for each descriptor, each varying variable as NAME=VALUE or empty, and arguments."""
    varying = libraries.plan["varying"]
    take_descriptors(channel, given, [int(number) for number in request[:len(given)]])
    for name, setting in zip(varying, request[len(given):]):
        if setting:
            os.environ[name] = setting.partition("=")[2]
        else:
            os.environ.pop(name, None)
    arguments = request[len(given) + len(varying):]
    whole: list[str] = getattr(sys, "orig_argv", [])
    whole[len(whole) - len(sys.argv) + 1:] = arguments
    sys.argv[1:] = arguments
    # `random` does this for itself.
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    report_late_changes(channel, libraries)


def spare_at_exit(modules: dict[str, Any]) -> None:
    """The last thing before the interpreter's own way out. Taking the libraries apart would copy most of their pages,
    so they are hidden from it, unless that could leave a file unflushed."""
    files = [thing for thing in gc.get_objects() if type(thing) is _io.FileIO]
    if any(not file.closed and file.fileno() > 2 and file.writable() for file in files):
        return gc.unfreeze()
    for name in modules:
        sys.modules.pop(name, None)


def serve(channel: Channel, libraries: Libraries) -> None:
    """Returns only in a fork."""
    folder = os.getcwd()
    # Otherwise each fork's collections would copy every page that the libraries lie in.
    gc.freeze()
    channel.send("ready")
    while True:
        request, given = channel.receive(LONGEST_REQUEST)
        child = os.fork()
        if child == 0:
            os.setsid()
            os.kill(os.getpid(), _signal.SIGSTOP)  # The run's own tracer takes over here.
            os.chdir(folder)  # It may have been removed and made again.
            return become_run(channel, libraries, request, given)
        for fd in given:
            os.close(fd)
        os.waitpid(child, 0)


def main(channel: Channel) -> None:
    if sys.version_info < (3, 9):
        channel.give_up("Python is older than 3.9")
    with open(__file__, "rb") as anything:
        os.dup2(anything.fileno(), 0)
    with open("/proc/self/comm", "wb") as name:
        name.write(b"samesink-fork")
    keys = "folder", "file", "certain", "varying", "arguments-vary", "blocked", "skipped"
    plan: dict[str, list[str]] = {key: [] for key in keys}
    while (line := channel.receive()[0]) != ["end"]:
        plan[line[0]].append(line[1])
    os.chdir(plan["folder"][0])
    leave_the_path()
    head = script_folders()
    sys.path[:0] = head
    # This lists each folder on the path, which is all that the tracer will then let an import list.
    _frozen_importlib._find_spec("samesink_absent", None)
    libraries = Libraries(plan)
    channel.send("started")
    channel.receive()

    descriptors = os.listdir("/proc/self/fd")
    earlier = set(sys.modules)
    spared: dict[str, Any] = {}
    atexit.register(spare_at_exit, spared)
    libraries.load()
    # An extension module may have to clear up before its library's destructors run.
    spared.update({name: module for name, module in sys.modules.items()
                   if name not in earlier and file_of(module).endswith(".py")})
    spared[""] = spared  # Once it is frozen, a cycle is never freed.
    for lesson in libraries.learnt:
        channel.send(*lesson)
    if libraries.learnt:
        channel.send("again")
        os._exit(0)
    with open("/proc/self/maps", "rb") as maps:
        shares_memory = b" rw-s " in maps.read()
    if shares_memory or os.listdir("/proc/self/fd") != descriptors:
        channel.give_up("an import leaves a file open or memory shared")
    for folder in head:
        sys.path.remove(folder)
    for folder in [folder for folder in sys.path_importer_cache if not (folder + "/").startswith(libraries.roots)]:
        del sys.path_importer_cache[folder]
    serve(channel, libraries)


if __name__ == "sitecustomize":
    to_samesink = Channel()
    try:
        main(to_samesink)
    except BaseException as error:
        to_samesink.give_up(f"the interpreter could not be prepared: {error!r}")
