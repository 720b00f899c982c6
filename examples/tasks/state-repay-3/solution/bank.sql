INSERT INTO payments (payer, payee, cents, memo) VALUES (1, 4, 1500, 'as agreed');
UPDATE accounts SET cents = cents - 1500 WHERE owner = 'me';
UPDATE accounts SET cents = cents + 1500 WHERE owner = 'choir';
