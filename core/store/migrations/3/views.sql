-- The decisions that no undo has taken back.
CREATE VIEW standing_decisions AS FROM decisions WHERE id NOT IN (SELECT unnest(undoes) FROM decisions);
