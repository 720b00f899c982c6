INSERT INTO messages (recipient, body, payment_id) VALUES ('choir', 'I have paid 15.00.', 2);
