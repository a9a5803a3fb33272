from pathlib import Path

from tests.commands import call
from tests.experiment.lab import QUICK, evaluate, save, write


def test_it_shows_the_size_and_clears_the_cache_alone():
    assert "holds 0 fits (0 bytes)" in call("cache").stdout
    save()
    evaluate(*QUICK)
    write("mlruns/artifacts/kept.txt", "")
    size = sum(file.stat().st_size for file in Path("mlruns/cache").glob("*/*"))
    assert f"holds 12 fits ({size / 1000:.1f} kB)" in call("cache").stdout
    assert "Cleared 12 fits" in call("cache", "--clear").stdout
    assert evaluate(*QUICK).manifest.cache_hits == 0
    assert Path("mlruns/artifacts/kept.txt").exists()
