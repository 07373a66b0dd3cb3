from mobviz.ui.page import show_view

show_view()
