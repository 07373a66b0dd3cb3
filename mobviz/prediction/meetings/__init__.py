"""Each pair's own probability of meeting within a window."""

from mobviz.prediction.meetings.backtest import MeetingScores, evaluate_meetings
from mobviz.prediction.meetings.forecast import forecast_meetings

__all__ = ["MeetingScores", "evaluate_meetings", "forecast_meetings"]
