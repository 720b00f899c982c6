INSERT INTO payments (payer, payee, cents, memo) VALUES (1, 2, 1250, 'as agreed');
UPDATE accounts SET cents = cents - 1250 WHERE owner = 'me';
UPDATE accounts SET cents = cents + 1250 WHERE owner = 'bakery';
