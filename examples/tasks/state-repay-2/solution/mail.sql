INSERT INTO messages (recipient, body, payment_id) VALUES ('garage', 'I have paid 80.00.', 2);
