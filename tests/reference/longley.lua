-- NIST's certified least-squares fit of `employed` in data/longley.csv (Statistical Reference Datasets).
return {
  intercept = -3482258.63459582,
  x = { 15.0618722713733, -0.358191792925910e-1, -2.02022980381683, -1.03322686717359, -0.511041056535807e-1, 1829.15146461355 },
}
