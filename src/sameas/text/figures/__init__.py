"""Numbers, dates, amounts and model numbers, however they are spelt."""
