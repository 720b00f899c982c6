INSERT INTO payments (payer, payee, cents, memo) VALUES (1, 3, 8000, 'as agreed');
UPDATE accounts SET cents = cents - 8000 WHERE owner = 'me';
UPDATE accounts SET cents = cents + 8000 WHERE owner = 'garage';
