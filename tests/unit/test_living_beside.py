"""Reloads, threads, forks, archives, other import hooks and other people's patches."""

import shutil
import sys

import pytest


def test_reloading_a_library_keeps_old_and_new_names_patched(project):
    project.run("""
        import hfpatch, accelerate, importlib
        importlib.reload(accelerate.maths)
        assert accelerate.maths.double is not accelerate.double
        assert accelerate.maths.double(2) == accelerate.double(2) == 4
        assert accelerate.maths.Counter().total() == accelerate.Counter().total() == 1
        importlib.reload(accelerate)
        assert (accelerate.double(2), states()["doubles"]) == (4, "applied")
        hfpatch.deactivate()
        assert accelerate.maths.double(2) == accelerate.double(2) == 5
    """)


def test_importing_a_library_anew_patches_it_anew(project):
    project.run("""
        import hfpatch, accelerate, sys
        del sys.modules["accelerate"], sys.modules["accelerate.maths"]
        import accelerate
        assert (accelerate.double(2), states()["doubles"]) == (4, "applied")
    """)


def test_reloading_hfpatch_changes_nothing(project):
    project.run("""
        import hfpatch, accelerate, importlib
        importlib.reload(hfpatch)
        assert accelerate.double(2) == 4
        hfpatch.deactivate()
        importlib.reload(hfpatch)
        assert accelerate.double(2) == 5
    """)


def test_threads_that_import_at_once_all_get_the_patches_once(project):
    for name in ("maths", "late"):
        file = project.root / "accelerate" / f"{name}.py"
        file.write_text("import time; time.sleep(0.05)\n" + file.read_text())
    project.run("""
        import hfpatch, importlib, sys
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-6)
        def use(number):
            if number % 3 == 0:
                hfpatch.activate()
            return importlib.import_module("accelerate").double(2), importlib.import_module("accelerate.late").greet()
        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(use, range(8))) == {(4, "hello")}
    """)


def test_a_patch_stays_in_place_when_another_thread_has_read_the_index_too(project):
    project.run("""
        import hfpatch, accelerate
        from hfpatch.catalog.compiled import rows_of
        from hfpatch.runtime.registry import registry
        standing = registry.installation("doubles")
        rows_of.cache_clear()
        hfpatch.activate()
        assert registry.installation("doubles") is standing and accelerate.double(2) == 4
    """)


def test_an_import_under_way_in_another_thread_is_not_missed(project):
    file = project.root / "accelerate" / "maths.py"
    file.write_text("import __main__, time; __main__.begun.set(); time.sleep(0.5)\n" + file.read_text())
    project.run("""
        import threading
        begun = threading.Event()
        threading.Thread(target=__import__, args=["accelerate"]).start()
        begun.wait()
        import hfpatch, accelerate
        assert accelerate.double(2) == 4
    """)


def test_a_fork_stays_patched_and_can_patch_more_though_the_lock_was_held(project):
    result = project.run("""
        import hfpatch, accelerate, os, signal, threading, warnings
        from hfpatch.runtime.registry import registry
        warnings.simplefilter("ignore", DeprecationWarning)  # about forking with threads
        held, done = threading.Event(), threading.Event()
        def hold():
            with registry._lock:
                held.set(), done.wait()
        threading.Thread(target=hold).start()
        held.wait()
        if os.fork() == 0:
            signal.alarm(20)
            import accelerate.late
            print(accelerate.Counter().total(), accelerate.late.greet(), flush=True)
            os._exit(0)
        os.wait(), done.set()
    """)
    assert result.stdout == "1 hello\n"


def test_hfpatch_and_the_library_can_be_zipped(project):
    (project.root / "compat_matrix.yaml").rename(project.root / "hfpatch" / "compat_matrix.yaml")
    archive = shutil.make_archive(str(project.root), "zip", project.root)
    shutil.rmtree(project.root)
    script = "import accelerate.late; assert (accelerate.double(2), accelerate.late.greet()) == (4, 'hello')"
    project.run(f"import hfpatch; {script}", PYTHONPATH=archive)
    project.python("-m", "hfpatch", "run", "--", sys.executable, "-c", script, PYTHONPATH=archive)


@pytest.mark.parametrize(
    ("loaded", "installed", "before", "after"),
    [("0.17.1", "0.30.0", "not-needed", "applied"), ("0.30.0", "0.17.1", "waiting", "not-needed")],
)
def test_the_loaded_version_outranks_the_installed_one(project, loaded, installed, before, after):
    project.set_version(loaded)
    project.write(
        f"accelerate-{installed}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: accelerate\nVersion: {installed}\n"
    )
    project.run(f"""
        assert states()["doubles"] == {before!r}
        import accelerate
        assert states()["doubles"] == {after!r}
    """)


def test_lazy_modules_are_not_woken(project):
    project.write("sleeper.py", "raise SystemExit('woken')")
    project.run("""
        import importlib.util, sys
        spec = importlib.util.find_spec("sleeper")
        spec.loader = importlib.util.LazyLoader(spec.loader)
        sys.modules["sleeper"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sleeper"])
        sys.modules["odd"], sys.modules["blocked"] = object(), None
        import hfpatch, accelerate
        assert accelerate.double(2) == 4
    """)


@pytest.mark.parametrize("order", ["import hfpatch; register()", "register(); import hfpatch"])
def test_wrapts_own_import_hooks_still_fire(project, order):
    project.run(f"""
        import wrapt
        seen = []
        def register(): wrapt.register_post_import_hook(seen.append, "accelerate")
        {order}
        import accelerate
        assert (seen, accelerate.double(2)) == ([accelerate], 4)
    """)


def test_an_import_that_gets_past_the_watcher_is_not_called_waiting(project):
    project.run("""
        import hfpatch, importlib.machinery, sys
        sys.meta_path.insert(0, importlib.machinery.PathFinder)
        import accelerate
        assert states()["doubles"] == "failed" and "hfpatch.activate()" in hfpatch.status()[0].reason
        hfpatch.activate()
        assert accelerate.double(2) == 4
    """)


WRAPPERS = {
    "global": "old = Counter.total; Counter.total = lambda self: old(self) * 10",
    "closure": "Counter.total = (lambda old: lambda self: old(self) * 10)(Counter.total)",
    "default": "Counter.total = lambda self, old=Counter.total: old(self) * 10",
    "on the class": "Counter.old = Counter.total; Counter.total = lambda self: self.old() * 10",
    "wrapt": "import wrapt; wrapt.wrap_function_wrapper(Counter, 'total', lambda old, _, args, kwargs: old() * 10)",
}


@pytest.mark.parametrize("style", WRAPPERS)
def test_somebody_elses_wrapper_outlives_ours(project, style):
    project.run(f"""
        import hfpatch
        from accelerate import Counter
        {WRAPPERS[style]}
        assert (Counter().total(), states()["counts"]) == (10, "applied")
        hfpatch.deactivate()
        assert Counter().total() == -10
        hfpatch.activate()
        assert (Counter().total(), states()["counts"]) == (10, "applied")
    """)


def test_a_replacement_is_reported_and_never_overwritten(project):
    project.run("""
        import hfpatch, functools
        from accelerate import Counter
        @functools.wraps(Counter.total)
        def mine(self): return 7
        Counter.total = mine
        hfpatch.activate()
        record = hfpatch.status()[1]
        assert record.state == "displaced" and "replaced by __main__.mine" in record.reason
        hfpatch.deactivate()
        assert Counter.total is mine
    """)


def test_a_subclass_that_bypasses_a_patch_is_named(project):
    project.run("""
        import hfpatch
        from accelerate import Counter
        class Polite(Counter):
            def total(self): return super().total()
        class Rude(Polite):
            def total(self): return 0
        record = hfpatch.status()[1]
        assert record.state == "applied"
        assert "bypassed by __main__.Rude.total" in record.reason and "Polite" not in record.reason
    """)


def test_a_thread_that_was_held_up_in_activate_removes_no_patch_of_a_library_imported_meanwhile(project):
    project.run("""
        import hfpatch, threading
        from hfpatch.runtime.registry import Registry
        choose, choices, has_chosen, imported = Registry._choose, [], threading.Event(), threading.Event()
        def held_up(self):
            choices.append(choose(self))
            if len(choices) == 2:  # the one that it goes on to carry out
                has_chosen.set()
                imported.wait()
                return choices[1]
            return choices[-1]
        Registry._choose = held_up
        thread = threading.Thread(target=hfpatch.activate)
        thread.start()
        has_chosen.wait()
        import accelerate
        imported.set()
        thread.join()
        assert accelerate.double(2) == 4
    """)
