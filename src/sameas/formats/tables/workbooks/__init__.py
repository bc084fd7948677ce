"""Spreadsheets: xlsx, xlsb, xls and ods are read, and xlsx is written."""
