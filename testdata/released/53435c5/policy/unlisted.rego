package unlisted

deny contains "the configuration leaves this package out"
