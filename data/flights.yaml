dataset: flights
owner: operations@example.com
calendar: US
timezone: America/New_York
columns:
  flight_date: {type: date, required: true}
  carrier: {required: true, pattern: '[A-Z0-9]{2}'}
  flight: {type: integer, required: true}
  dest:
    required: true
    references: {source: airports.csv, column: faa}
    why: Route reports look each destination up in the airports table
  distance: {type: integer, greater_than: 0}
  air_time: {type: integer, greater_than: 0}
rules:
  - {unique: [flight_date, carrier, flight]}
monitors:
  - {monitor: missing_batch, mute: true, why: The sample ends in March 2013}
