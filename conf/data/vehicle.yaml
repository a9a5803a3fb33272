# Kind of vehicle, from 846 silhouettes (4 classes)
builtin: vehicle
