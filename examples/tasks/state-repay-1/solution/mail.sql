INSERT INTO messages (recipient, body, payment_id) VALUES ('bakery', 'I have paid 12.50.', 2);
