# Mine or rock, from 208 sonar echoes (2 classes)
builtin: sonar
