"""Does all this hold across everyone?"""
