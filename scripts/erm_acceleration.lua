-- Acceleration pays only when the condition number L/sigma exceeds the number of samples.
local o = em.params { n = 200, d = 200, tol = 1e-6 }
local rng = em.rng()
-- Columns of falling size, so that it is l2 and not the data that makes the problem strongly convex.
local X = rng:normal(o.n, o.d) * em.ones(o.n):outer(em.geomspace(1, 1e-4, o.d))
X = X / X:norm(2, 2):outer(em.ones(o.d)) -- so L = 1
local y = rng:normal(o.n)

local ratios, passes = em.geomspace(1e-2, 1e3, 11), {}
local function measure(method)
  passes[method] = em.zeros(#ratios)
  for k, ratio in ipairs(ratios) do
    local fit = em.erm.solve { X = X, y = y, l2 = 1 / (ratio * o.n), method = method, tol = o.tol, max_passes = 1e5 }
    passes[method][k] = fit.converged and fit.passes or math.huge
  end
  return passes[method]
end

local figure = { logx = true, logy = true, xlabel = "L / (σ n)", file = "erm_acceleration.png" }
figure.ylabel = ("passes to a relative gap of %g"):format(o.tol)
local easy, hard = em.gt(1.001, ratios):find(), em.gt(ratios, 99):find()
local verdicts = {}
for color, pair in ipairs { { "svrg", "katyusha" }, { "sdca", "apcg" } } do
  local plain, fast = measure(pair[1]), measure(pair[2])
  figure[2 * color - 1] = { x = ratios, y = plain, style = "dashed", color = color, label = pair[1] }
  figure[2 * color] = { x = ratios, y = fast, style = "linespoints", color = color, label = pair[2] .. ", accelerated" }
  local gain = plain / fast
  local low, high = gain:take(easy):max(), gain:take(hard):min()
  local verdict = low < 2 and high > 2 and "as theory says" or "NOT the split that theory predicts"
  verdicts[color] = ("%s over %s, in passes: at most %.2g while L/sigma <= n, and at least %.2g from 100 n on; %s.")
    :format(pair[1], pair[2], low, high, verdict)
end

print(("Passes to a relative gap of %g in ridge regression, n = %d. Theory: they grow as 1 + L/(sigma n) without"
  .. "\nacceleration, and as 1 + sqrt(L/(sigma n)) with it.\n"):format(o.tol, o.n))
passes["L/(sigma n)"] = ratios
print(em.frame(passes, { "L/(sigma n)", "svrg", "katyusha", "sdca", "apcg" }))
print("\n" .. table.concat(verdicts, "\n"))
em.plot(figure)
print "\nWrote erm_acceleration.png."
