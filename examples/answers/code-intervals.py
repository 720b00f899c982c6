def merge(intervals):
    if len(intervals) < 2:
        return intervals
    (start, end), (next_start, next_end), *rest = sorted(map(tuple, intervals))
    if next_start <= end:
        return merge([(start, max(end, next_end)), *rest])
    return [(start, end), *merge([(next_start, next_end), *rest])]
