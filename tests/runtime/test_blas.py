from threadpoolctl import threadpool_info

from mobviz.runtime.parallel import single_threaded


def threads():
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]


def test_overlapping_fits_leave_the_threads_as_they_found_them():
    first, second = single_threaded(), single_threaded()
    with single_threaded():  # loads the libraries
        pass
    before = threads()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert set(threads()) <= {1}
    second.__exit__(None, None, None)
    assert threads() == before
