from mobviz.ui.page import show_results

show_results()
