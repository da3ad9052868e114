<event kind="map" object="segment" tstamp="0.5" vaddr="0x400000" size="4096" foffset="+0x0" modes="0x005" name="/bin/tool"/>
