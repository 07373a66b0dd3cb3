from numba.core import caching

from mobviz.runtime.kernels import kernel


def test_a_kernel_runs_where_nothing_can_be_written(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)

    @kernel(fastmath=True)
    def double(x):
        return 2 * x

    assert double(21) == 42
    assert double.stats.cache_path is None
