-- Frames of n rows with m groups.
return require "bench.lib.side_by_side" {
  {
    sizes = { { 101, 3 }, { 30011, 10007 }, { 300007, 101 } },
    data = function(rng, n, m) return { key = rng:integer(1, m, n), x = rng:normal(n), y = rng:normal(n) } end,
    lua = [[
      local names = {}
      for i = 1, n do names[i] = ("k%d"):format(key[i]) end
      f, t = em.frame { key = key, x = x, y = y }, em.frame { name = names, x = x }]],
    python = [[
f, t = pd.DataFrame(dict(key=key, x=x, y=y)), pd.DataFrame(dict(name=["k%d" % k for k in key], x=x))
def group_means():
    codes = np.unique(key, return_inverse=True)[1]
    return np.bincount(codes, x) / np.bincount(codes)]],
    { "new", "em.frame { x = x, y = y }.x", "pandas: pd.DataFrame(dict(x=x, y=y)).x" },
    { "take", "f:take(key).y", "pandas: f.take(key.astype(int) - 1).y" },
    { "where_mask", "f:where(em.gt(f.x, 0)).y", "pandas: f[f.x > 0].y" },
    {
      "where_function",
      "f:where(function(row) return row.x > 0 end).y",
      "pandas: f[np.array([row.x > 0 for row in f.itertuples()])].y",
    },
    { "sort", "f:sort('x').y", "pandas: f.sort_values('x').y" },
    { "sort_two", "f:sort({ 'key', 'x' }).y", "pandas: f.sort_values(['key', 'x']).y" },
    { "sort_text", "t:sort('name').x", "pandas: t.sort_values('name', kind='stable').x" },
    {
      "group_mean",
      "f:group { by = 'key', v = { 'x', 'mean' } }.v",
      "pandas: f.groupby('key').x.mean()",
      "group_means()",
    },
    { "group_median", "f:group { by = 'key', v = { 'x', 'median' } }.v", "pandas: f.groupby('key').x.median()" },
    { "group_text", "t:group { by = 'name', v = { 'x', 'max' } }.v", "pandas: t.groupby('name').x.max()" },
    { "describe", "f:describe().median", "pandas: f.describe(percentiles=[0.5]).loc['50%']" },
    { "split", "f:split('y', { standardize = true })", "((X := np.column_stack([key, x])) - X.mean(0)) / X.std(0)" },
  },
}
