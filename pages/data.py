from mobviz.ui.data.upload import upload_panel
from mobviz.ui.page import show_view

show_view(panel=upload_panel)
