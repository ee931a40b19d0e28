-- Operations of sets on n points of dimension m. Projections onto balls are in stochastic.lua.
return require "bench.lib.side_by_side" {
  {
    sizes = { { 1, 37 }, { 10007, 5 }, { 1009, 101 }, { 3, 100003 } },
    data = function(rng, n, m)
      local weights = rng:exponential(n, m)
      return { G = rng:normal(n, m), X = weights / weights:sum(2):reshape(n, 1) }
    end,
    lua = "simplex, box, ball = em.simplex(), em.box { lower = -1, upper = 1 }, em.ball { p = 1.5 }",
    python = [[
norm = lambda X, p: np.linalg.norm(X, p, 1, True)
share = lambda W: W / W.sum(1, keepdims=True)
softmax = lambda T: share(np.exp(T - T.max(1, keepdims=True)))
def project(Y):
    levels = (np.sort(Y)[:, ::-1].cumsum(1) - 1) / np.arange(1, m + 1)
    return np.maximum(Y - levels.max(1, keepdims=True), 0)
def pnorm_step(X, G):
    T = 2 * np.sqrt(norm(X, 1.5) * X) - 0.1 * G
    size = norm(T, 3)
    return T * np.abs(T) * (np.minimum(size / 2, 1) / size**2)]],
    { "simplex_project", "simplex:project(G)", "project(G)" },
    { "box_project", "box:project(G)", "G.clip(-1, 1)" },
    { "simplex_lmo", "simplex:lmo(G)", "np.arange(m) == G.argmin(1, keepdims=True)" },
    { "ball_lmo", "ball:lmo(G)", "G * np.abs(G) / -norm(G, 3) ** 2" },
    { "ball_norm", "ball:norm(G)", "norm(G, 1.5)" },
    { "entropy_step", "simplex:mirror_step(X, G, 0.1)", "softmax(np.log(X) - 0.1 * G)" },
    { "entropy_map", "simplex:mirror_map(G)", "softmax(G)" },
    { "entropy_value", "simplex:prox_value(X)", "(X * np.log(X)).sum(1) + np.log(m)" },
    { "pnorm_gradient", "ball:prox_gradient(X, { prox = 'pnorm' })", "2 * np.sqrt(norm(X, 1.5) * X)" },
    { "pnorm_step", "ball:mirror_step(X, G, 0.1, { prox = 'pnorm' })", "pnorm_step(X, G)" },
    { "ball_contains", "ball:contains(G)", "(norm(G, 1.5)[:, 0] <= 1 + 1e-9).tolist()", unlike = true },
    {
      "simplex_contains",
      "simplex:contains(X)",
      "((X.min(1) >= -1e-9) & (np.abs(X.sum(1) - 1) <= 1e-9)).tolist()",
      unlike = true,
    },
  },
}
