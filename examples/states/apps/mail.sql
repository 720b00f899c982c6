CREATE TABLE messages (id INTEGER PRIMARY KEY, recipient TEXT NOT NULL, body TEXT NOT NULL, payment_id INTEGER);
INSERT INTO messages VALUES (1, 'choir', 'Paid 5.00 for the sheet music.', 1);
