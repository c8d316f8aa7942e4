"""`lint`: finds mistakes that make a valid policy useless without any error."""
