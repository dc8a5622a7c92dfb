#!/usr/bin/env bash
# Trains the ready model into OUT/ready, and its twin, which reads text alone, into OUT/twin.
# Usage: recipes/ready.sh DATA OUT. Run it again to resume.
set -euo pipefail
data=$(cd "$1" && pwd)
mkdir -p "$2"
cd "$2"

# Both sets, without cues. It stops after 90 minutes.
stepgist train "$data"/{howto,youcook2}/{train,validation}.jsonl --preset ready -o first \
  --set frames.cue_tokens=0 --set text.source_tokens=640 --set data.swapped_frames=0 \
  --set data.glimpses=5 --set data.glimpse_tokens=48 --set data.outlines=0 \
  --set train.lr=4e-4 --set train.minutes=90

# Cues: the videos with frames, and a tenth of the how-to transcripts.
grep '"frames"' "$data/youcook2/train.jsonl" | sed "s|\"frames/|\"$data/youcook2/frames/|g" >cues.jsonl
awk 'NR % 10 == 0' "$data/howto/train.jsonl" >>cues.jsonl
second=(cues.jsonl "$data/howto/validation.jsonl" --from first --preset ready
  --set frames.cue_tokens=48 --set text.source_tokens=688 --set train.validation_records=4)
stepgist train "${second[@]}" -o ready
stepgist train "${second[@]}" -o twin \
  --set data.missing_frames=1 --set data.foreign_frames=0 --set data.imagined_cues=0
