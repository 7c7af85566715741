"""What every subject needs: accounts, access, addresses, errors, once-only forms, API auth and the outbox."""
