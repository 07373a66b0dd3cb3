"""The downloaded report draws itself with no network, and keeps ids as text."""

from mobviz import synthetic


def test_a_report_opens_offline_with_hostile_ids_as_text(browser, dashboard, tmp_path):
    fixes = synthetic.town(people=7, weeks=2).data.fixes
    ids = [f"</script><img src=x onerror=alert({number})>" for number in range(7)]
    renamed = fixes.assign(user=fixes["user"].cat.rename_categories(ids))
    renamed.to_csv(tmp_path / "ids.csv", index=False)
    dashboard.open().upload(tmp_path / "ids.csv").click("Report")
    dashboard.select("Report on", ids[0]).select("Together with", ids[1])
    (tmp_path / "report.html").write_bytes(dashboard.download("Download the report"))

    page, events = browser.new_context(offline=True).new_page(), []
    for event in ("request", "pageerror", "dialog"):
        page.on(event, lambda happened: events.append(happened))
    page.goto((tmp_path / "report.html").as_uri())
    page.locator(".annotation-text", has_text="0 m").first.wait_for()  # a map's scale bar
    page.locator(".js-plotly-plot .main-svg").first.wait_for()
    assert page.locator("h1").inner_text().startswith(f"{ids[0]} and {ids[1]}")
    assert page.locator("img[src='x']").count() == 0
    assert [each.url for each in events] == [page.url]
    page.context.close()
