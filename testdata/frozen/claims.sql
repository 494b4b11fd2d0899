CREATE TABLE "roundseal_claims" (
    id         bytea       PRIMARY KEY,
    expires_at timestamptz NOT NULL,
    UNIQUE (expires_at, id)
);
INSERT INTO roundseal_claims VALUES ('\x66726f7a656e2d636c61696d', '2200-01-01 00:00:00+00');
