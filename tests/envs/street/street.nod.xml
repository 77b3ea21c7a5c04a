<!-- The tests' own network. Build it with:
     netconvert -n street.nod.xml -e street.edg.xml -o street.net.xml -->
<nodes>
    <node id="west" x="-200" y="0"/>
    <node id="bend" x="-30" y="0" type="priority"/>
    <node id="first" x="0" y="0" type="traffic_light"/>
    <node id="second" x="250" y="0" type="traffic_light"/>
    <node id="level" x="450" y="0" type="rail_crossing"/>
    <node id="east" x="600" y="0"/>
    <node id="hill" x="0" y="200"/>
    <node id="river" x="0" y="-100"/>
    <node id="mill" x="250" y="200"/>
    <node id="quay" x="250" y="-100"/>
    <node id="depot" x="450" y="900"/>
    <node id="block" x="450" y="600" type="rail_signal"/>
    <node id="port" x="450" y="-300"/>
</nodes>
