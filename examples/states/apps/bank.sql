-- The starting state of the three state-repay tasks is this folder. The data is made up.
CREATE TABLE accounts (id INTEGER PRIMARY KEY, owner TEXT NOT NULL, cents INTEGER NOT NULL);
CREATE TABLE payments (
    id INTEGER PRIMARY KEY,
    payer INTEGER NOT NULL REFERENCES accounts,
    payee INTEGER NOT NULL REFERENCES accounts,
    cents INTEGER NOT NULL,
    memo TEXT
);
INSERT INTO accounts VALUES (1, 'me', 20000), (2, 'bakery', 0), (3, 'garage', 0), (4, 'choir', 500);
INSERT INTO payments VALUES (1, 1, 4, 500, 'sheet music');
