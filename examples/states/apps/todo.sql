CREATE TABLE items (id INTEGER PRIMARY KEY, title TEXT NOT NULL, done INTEGER NOT NULL);
INSERT INTO items VALUES (1, 'Pay the bakery 12.50', 0), (2, 'Pay the garage 80.00', 0), (3, 'Pay the choir 15.00', 0);
