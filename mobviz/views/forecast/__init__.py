"""Where will they be, and does a partner help?"""
