# Net financial assets of 9,915 households, some with a 401(k) plan (regression)
builtin: pension
