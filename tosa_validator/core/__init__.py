"""What every layer shares: errors, findings, rules and limits."""
