from tests.snippets import assert_snippet_matches, open_app, shown_text


def test_a_link_restores_the_study_and_its_python_gives_the_same():
    address = {"harbor.sample": "3", "harbor.ahead": "1 h", "harbor.published": "true"}
    app = open_app("population", "harbor", **address)
    assert "In a random sample of 3 of the 30 individuals, 1 h ahead" in shown_text(app)
    assert "sample=3, horizon=timedelta(hours=1), as_published=True" in app.code[0].value
    assert len(app.get("plotly_chart")) == 7
    assert_snippet_matches(app)


def test_the_table_lists_everyone_studied():
    app = open_app("population", "harbor", **{"harbor.sample": "2"})
    app.session_state["population_people"] = True
    people = app.run().dataframe[-1].value
    assert len(people) == 2
    assert people[["delay_h", "high_partner", "auto_to_stay"]].notna().all(axis=None)


def test_data_without_fixes_is_explained():
    app = open_app("population", "campus")
    assert "needs fixes" in app.info[0].value
    assert not app.error


def test_a_narrower_filter_shrinks_the_sample():
    app = open_app("population", "harbor", **{"harbor.sample": "3"})
    only = app.multiselect(key="harbor.only")
    only.set_value(only.options[:2]).run()
    assert not app.exception
    assert "Across 2 individuals" in shown_text(app)


def test_finished_people_outlast_a_full_memo(monkeypatch):
    app = open_app("population", "harbor", **{"harbor.sample": "2"})
    before, memo = shown_text(app), app.session_state["workspaces"]["harbor"].view.memo
    for number in range(1_000):
        memo.get(number, int)
    monkeypatch.delattr("mobviz.ui.population.run.backtest_person")
    assert shown_text(app.run()) == before
    assert not app.exception
