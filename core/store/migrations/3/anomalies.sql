ALTER TABLE anomalies ADD COLUMN probability DOUBLE;
